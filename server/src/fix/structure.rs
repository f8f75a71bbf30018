//! Questions about the statements of a function, on which the preconditions of fixes are built.

use std::ops::Range;

use crate::ir::{
    Call, Callee, Expr, ExprKind, Function, Local, LocalId, Loop, Op, Pc, Statement, StatementKind, Type,
};
use crate::mpi::Family;
use crate::project::{Effect, Project, words};

#[derive(Clone, Copy)]
pub struct Structure<'p> {
    pub project: &'p Project,
    pub function: &'p Function,
}

/// Where statements can be written.
#[derive(Clone, Copy)]
pub enum Point<'p> {
    Before(&'p Statement),
    After(&'p Statement),
}

impl<'p> Point<'p> {
    pub fn statement(self) -> &'p Statement {
        match self {
            Point::Before(statement) | Point::After(statement) => statement,
        }
    }

    pub fn pc(self) -> Pc {
        match self {
            Point::Before(statement) => statement.code.start,
            Point::After(statement) => statement.code.end,
        }
    }
}

impl<'p> Structure<'p> {
    pub fn statement_at(self, pc: Pc) -> Option<&'p Statement> {
        Some(&self.function.statements[self.function.code[pc].statement?])
    }

    /// A statement and those around it, innermost first.
    pub fn ancestors(self, statement: &'p Statement) -> impl Iterator<Item = &'p Statement> {
        std::iter::successors(Some(statement), move |it| Some(&self.function.statements[it.parent?]))
    }

    /// The statement of `list` that is or holds `statement`.
    pub fn in_list(self, statement: &'p Statement, list: usize) -> Option<&'p Statement> {
        self.ancestors(statement).find(|it| it.list == list)
    }

    pub fn children(self, parent: &'p Statement) -> impl Iterator<Item = &'p Statement> {
        let statements = &self.function.statements;
        statements.iter().filter(move |it| it.parent.is_some_and(|at| std::ptr::eq(&statements[at], parent)))
    }

    pub fn next_sibling(self, statement: &'p Statement) -> Option<&'p Statement> {
        let later = self.function.statements.iter().skip_while(|it| !std::ptr::eq(*it, statement));
        later.skip(1).find(|it| it.list == statement.list)
    }

    /// The last place in the text that is passed before the instruction runs.
    pub fn point_before(self, pc: Pc) -> Option<Point<'p>> {
        let instruction = &self.function.code[pc];
        let own = self.statement_at(pc);
        let ends_block = matches!(instruction.op, Op::Leave { .. } | Op::Return(_))
            && own.is_none_or(|it| {
                !matches!(it.kind, StatementKind::Simple | StatementKind::Declaration | StatementKind::Jump)
            });
        if !ends_block {
            return own.map(Point::Before);
        }
        let is_earlier = |it: &&Statement| it.parent == instruction.statement && it.code.end <= pc;
        self.function.statements.iter().rfind(is_earlier).map(Point::After)
    }

    /// The statement that is just this call, with its result unused or checked by a macro.
    pub fn lone_call(self, pc: Pc) -> Option<&'p Statement> {
        let statement = self.statement_at(pc).filter(|it| it.kind == StatementKind::Simple)?;
        let mpi_calls = self.calls(statement.code.clone()).filter(|call| match call.callee {
            Callee::Mpi(procedure, _) => !matches!(procedure.family, Family::Abort | Family::Other),
            _ => !matches!(call.callee, Callee::Named { .. }),
        });
        let is_data = |call: &Call| matches!(call.callee, Callee::Method { name, .. } if name.starts_with(char::is_lowercase));
        (mpi_calls.filter(|call| !is_data(call)).count() <= 1).then_some(statement)
    }

    pub fn calls(self, code: Range<Pc>) -> impl Iterator<Item = &'p Call> {
        self.ops(code).filter_map(|op| if let Op::Call(call) = op { Some(&**call) } else { None })
    }

    pub fn ops(self, code: Range<Pc>) -> impl Iterator<Item = &'p Op> {
        self.function.code.get(code).unwrap_or_default().iter().map(|instruction| &instruction.op)
    }

    /// Whether the code may receive, probe or take part in a collective: things that other ranks may wait for.
    pub fn may_serve_others(self, code: Range<Pc>) -> bool {
        self.calls(code).any(|call| match call.callee {
            Callee::Mpi(procedure, _) => !matches!(
                procedure.family,
                Family::Finalize | Family::Other | Family::Free | Family::Complete(_) | Family::Abort
            ),
            _ => {
                let reach = crate::exec::reach_of_call(call, self.function, self.project);
                reach.has(Effect::Messages)
                    || reach.has(Effect::Starts)
                    || reach.has(Effect::Collective) && !reach.within(Effect::Handles, 0)
            }
        })
    }

    pub fn has_jump(self, code: Range<Pc>) -> bool {
        self.function
            .statements
            .iter()
            .any(|it| it.kind == StatementKind::Jump && code.contains(&it.code.start))
    }

    /// Whether a `goto` may enter the code from elsewhere.
    pub fn has_label(self, code: Range<Pc>) -> bool {
        let repeats_by_goto = |it: &Loop| it.test_end == it.code.start && code.contains(&it.code.start);
        self.function.loops.iter().any(repeats_by_goto) || self.ops(code).any(|op| matches!(op, Op::Nothing))
    }

    /// The loop or conditional that does nothing but hold this statement.
    pub fn holder_of_only(self, statement: &'p Statement) -> Option<&'p Statement> {
        let holder = self.ancestors(statement).nth(1).filter(|it| it.takes_neighbours)?;
        let rest = self
            .ops(holder.code.start..statement.code.start)
            .chain(self.ops(statement.code.end..holder.code.end));
        let is_idle = |op: &Op| match op {
            Op::Call(_) | Op::Opaque => false,
            Op::Assign { .. } => holder.kind == StatementKind::Loop,
            _ => true,
        };
        let is_control = matches!(holder.kind, StatementKind::Loop | StatementKind::Conditional { .. });
        // The declaration in the header of a `for` does not count.
        let others = self.children(holder).filter(|it| {
            it.kind != StatementKind::Declaration || it.list == statement.list && statement.takes_neighbours
        });
        (is_control && others.count() == 1 && rest.into_iter().all(is_idle)).then_some(holder)
    }

    /// A local that lives and dies with one call of the function, and that no other function sees by its name.
    pub fn own_variable(self, local: LocalId) -> Option<&'p Local> {
        let variable = &self.function.locals[local.0];
        let own = self.function.name_span.item;
        let source = &self.project.file(own.file).source;
        let around = &source.outline.item(own.key)?.range;
        let mut inner = source
            .outline
            .items
            .iter()
            .filter(|it| it.range.start > around.start && it.range.end <= around.end);
        let is_shared = variable.static_name.is_some()
            || matches!(variable.ty, Type::Reference(_))
            || self.function.parameters.iter().any(|it| it.local == local)
            || !self.function.lambdas.is_empty()
            || inner.any(|it| {
                words(&source.text[it.range.clone()]).any(|word| word.eq_ignore_ascii_case(&variable.name))
            });
        (!is_shared).then_some(variable)
    }

    /// The instructions that name a local, apart from its declaration.
    pub fn uses(self, local: LocalId) -> impl Iterator<Item = Pc> {
        (0..self.function.code.len()).filter(move |&pc| self.function.code[pc].op.mentions(local))
    }

    /// Whether the code may change one of the variables that `text` names.
    pub fn may_change(self, code: Range<Pc>, text: &str) -> bool {
        let is_named = |name: &str| words(text).any(|word| word.eq_ignore_ascii_case(name));
        let is_target = |expr: &Expr| self.base_name(expr).is_some_and(is_named);
        self.ops(code).any(|op| match op {
            Op::Declare(local, _) => is_named(&self.function.locals[local.0].name),
            Op::Opaque => true,
            _ => op.targets(self.function).into_iter().any(is_target),
        })
    }

    /// The variable at the root of a place: the `a` of `&a.b[i]` and of `a.data()`.
    pub fn base_name(self, expr: &Expr) -> Option<&'p str> {
        use ExprKind::*;
        match &expr.kind {
            Local(local) => match self.function.locals[local.0].name.as_str() {
                "" => self.function.calls().find_map(|call| match &call.callee {
                    Callee::Method { object, .. } if call.result == Some(*local) => self.base_name(object),
                    _ => None,
                }),
                name => Some(name),
            },
            Name(name) => Some(name.as_str()),
            Field(base, _)
            | Index(base, _)
            | Element(base, _)
            | Deref(base)
            | AddressOf(base)
            | Cast(_, base)
            | Binary(_, base, _) => self.base_name(base),
            _ => None,
        }
    }

    /// The named locals that an expression reads, also through the temporaries that hold parts of it.
    pub fn locals_in(self, expr: &Expr) -> Vec<LocalId> {
        let mut found = Vec::new();
        expr.walk(&mut |part| match part.kind {
            ExprKind::Local(local) if self.function.locals[local.0].name.is_empty() => {
                let source = self.function.code.iter().find(|it| match &it.op {
                    Op::Declare(declared, _) => *declared == local,
                    Op::Call(call) => call.result == Some(local),
                    _ => false,
                });
                found.extend(source.iter().flat_map(|it| it.op.operands()).flat_map(|it| self.locals_in(it)));
            }
            ExprKind::Local(local) => found.push(local),
            _ => {}
        });
        found
    }

    pub fn declaration(self, local: LocalId) -> Option<Pc> {
        self.function
            .code
            .iter()
            .position(|it| matches!(it.op, Op::Declare(declared, _) if declared == local))
    }

    /// Whether a local is in scope at a point.
    pub fn is_visible(self, local: LocalId, point: Point<'p>) -> bool {
        let Some(pc) = self.declaration(local) else { return true };
        let is_around = |declaration: &Statement| match declaration.kind {
            StatementKind::Loop => {
                self.ancestors(point.statement()).skip(1).any(|it| std::ptr::eq(it, declaration))
            }
            _ => self.in_list(point.statement(), declaration.list).is_some(),
        };
        let ends_scope =
            |op: &Op| matches!(op, Op::Leave { depth } if *depth < self.function.locals[local.0].depth);
        pc < point.pc()
            && (!self.ops(pc..point.pc()).any(ends_scope) || self.statement_at(pc).is_none_or(is_around))
    }

    /// Whether all that the code names is in scope at a point.
    pub fn can_move(self, code: Range<Pc>, point: Point<'p>) -> bool {
        let mut locals = self.ops(code).flat_map(Op::operands).flat_map(|operand| self.locals_in(operand));
        locals.all(|local| self.is_visible(local, point))
    }
}
