//! Turns structured statements into flat code. Holds the control flow and scoping that all languages share.

use rustc_hash::FxHashMap;

use super::*;

/// A place in the code that jumps can name before it is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(usize);

/// A loop between [`Builder::begin_loop`] and [`Builder::end_loop`].
#[derive(Clone, Copy)]
pub struct OpenLoop {
    index: usize,
    head: Label,
    /// Where `continue` goes. The front end places it, before the loop's step.
    pub next: Label,
    /// Where `break` goes.
    pub exit: Label,
}

#[derive(Default)]
struct Scope {
    names: FxHashMap<Name, LocalId>,
    has_locals: bool,
    /// Holds the temporaries of one statement, and no declarations.
    is_temporary: bool,
}

#[derive(Default)]
pub struct Builder {
    pub function: Function,
    scopes: Vec<Scope>,
    /// The position and scope depth of each label that has been placed.
    labels: Vec<Option<(Pc, usize)>>,
    named_labels: FxHashMap<Name, Label>,
    /// The `Leave` before each `goto`, which learns its depth from the label.
    exits: Vec<(Pc, Label)>,
    statement: Option<usize>,
    list: usize,
    list_count: usize,
}

impl Builder {
    pub fn new(function: Function) -> Builder {
        Builder { function, scopes: vec![Scope::default()], ..Builder::default() }
    }

    /// Ends the function at `end`, its closing brace or `end` statement.
    pub fn finish(mut self, result: Option<Expr>, end: Span) -> Function {
        self.emit(Op::Return(result), end);
        // A jump to a label that is missing, as in half-typed code, leads somewhere unknown.
        let nowhere = (self.pc(), 0);
        self.emit(Op::Opaque, end);
        self.emit(Op::Return(None), end);
        let resolve = |label: usize| self.labels[label].unwrap_or(nowhere);
        for &(pc, label) in &self.exits {
            let depth = self.labels[label.0].map_or(usize::MAX, |(_, depth)| depth);
            self.function.code[pc].op = Op::Leave { depth };
        }
        for handler in &mut self.function.handlers {
            (handler.target, handler.depth) = resolve(handler.target);
        }
        for instruction in &mut self.function.code {
            match &mut instruction.op {
                Op::Jump(target) => *target = resolve(*target).0,
                Op::Branch { then, otherwise, .. } => {
                    (*then, *otherwise) = (resolve(*then).0, resolve(*otherwise).0);
                }
                _ => {}
            }
        }
        for &(pc, _) in self.labels.iter().flatten() {
            self.function.code[pc].is_join = true;
        }
        self.find_goto_loops();
        self.function
    }

    fn find_goto_loops(&mut self) {
        let Function { code, loops, .. } = &mut self.function;
        for pc in (0..code.len()).rev() {
            if let Op::Jump(head) = code[pc].op
                && head <= pc
                && matches!(code[head].op, Op::Nothing)
            {
                code[head].op = Op::LoopHead(loops.len());
                let depth = self.labels.iter().flatten().filter(|it| it.0 == head).map(|it| it.1).max();
                let (depth, span) = (depth.unwrap_or(1), code[head].span);
                loops.push(Loop { code: head..pc + 1, test_end: head, depth, span });
            }
        }
    }

    pub fn pc(&self) -> Pc {
        self.function.code.len()
    }

    pub fn emit(&mut self, op: Op, span: Span) {
        self.function.code.push(Instruction { op, span, statement: self.statement, is_join: false });
    }

    /// Emits a call and gives its result.
    pub fn call(
        &mut self,
        callee: Callee,
        arguments: Vec<Argument>,
        idiom: Option<Idiom>,
        span: Span,
    ) -> Expr {
        let result = self.temporary(Type::Unknown, span);
        self.emit(Op::Call(Box::new(Call { callee, arguments, result: Some(result), idiom })), span);
        Expr::new(ExprKind::Local(result), span)
    }

    /// Gives a temporary that holds what `value` is now.
    pub fn snapshot(&mut self, value: Expr) -> Expr {
        let span = value.span;
        let local = self.temporary(Type::Unknown, span);
        self.emit(Op::Declare(local, Init::Value(value)), span);
        Expr::new(ExprKind::Local(local), span)
    }

    // Locals and scopes.

    /// Adds a name to the innermost scope. The front end emits its [`Op::Declare`].
    pub fn add_local(&mut self, name: Name, ty: Type, span: Span) -> LocalId {
        let depth = self.scopes.iter().rposition(|scope| !scope.is_temporary).unwrap_or(0) + 1;
        let local = self.push_local(Local { name, ty, span, depth, static_name: None });
        self.scopes[depth - 1].names.insert(name, local);
        local
    }

    /// Adds a local that lives until the innermost scope ends.
    pub fn temporary(&mut self, ty: Type, span: Span) -> LocalId {
        self.push_local(Local {
            name: Name::default(),
            ty,
            span,
            depth: self.scopes.len(),
            static_name: None,
        })
    }

    fn push_local(&mut self, local: Local) -> LocalId {
        self.scopes[local.depth - 1].has_locals = true;
        self.function.locals.push(local);
        LocalId(self.function.locals.len() - 1)
    }

    pub fn lookup(&self, name: Name) -> Option<LocalId> {
        self.scopes.iter().rev().find_map(|scope| scope.names.get(&name).copied())
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(Scope::default());
    }

    /// Opens the scope of one statement's temporaries. Names declared meanwhile go to the scope around it.
    pub fn open_temporaries(&mut self) {
        self.scopes.push(Scope { is_temporary: true, ..Scope::default() });
    }

    /// Closes a scope of either kind. Its locals die at `span`.
    pub fn close_scope(&mut self, span: Span) {
        if self.scopes.pop().is_some_and(|scope| scope.has_locals) {
            self.emit(Op::Leave { depth: self.scopes.len() }, span);
        }
    }

    // Control flow.

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    /// The label that the program calls `name`.
    pub fn named_label(&mut self, name: Name) -> Label {
        let fresh = self.label();
        *self.named_labels.entry(name).or_insert(fresh)
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label.0] = Some((self.pc(), self.scopes.len()));
    }

    /// Places a label that the program names, and to which it may jump back.
    pub fn place_named(&mut self, name: Name, span: Span) {
        let label = self.named_label(name);
        self.place(label);
        self.emit(Op::Nothing, span);
    }

    /// Jumps within the current scope.
    pub fn jump(&mut self, target: Label, span: Span) {
        self.emit(Op::Jump(target.0), span);
    }

    /// Jumps, and leaves the scopes that `target` is outside of: `break`, `continue` and `goto`.
    pub fn goto(&mut self, target: Label, span: Span) {
        self.exits.push((self.pc(), target));
        self.emit(Op::Nothing, span);
        self.jump(target, span);
    }

    /// Branches forward on each part of a condition in turn, so that every decision is a simple one.
    pub fn branch(&mut self, condition: Expr, then: Label, otherwise: Label) {
        match condition.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.branch(*inner, otherwise, then),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let middle = self.label();
                match op {
                    BinaryOp::And => self.branch(*left, middle, otherwise),
                    _ => self.branch(*left, then, middle),
                }
                self.place(middle);
                self.branch(*right, then, otherwise);
            }
            _ => {
                let span = condition.span;
                self.emit(Op::Branch { condition, then: then.0, otherwise: otherwise.0 }, span);
            }
        }
    }

    /// Starts a loop whose header is at `span`.
    pub fn begin_loop(&mut self, span: Span) -> OpenLoop {
        let index = self.function.loops.len();
        let open = OpenLoop { index, head: self.label(), next: self.label(), exit: self.label() };
        let head = self.pc();
        self.function.loops.push(Loop { code: head..head, test_end: head, depth: self.scopes.len(), span });
        self.place(open.head);
        self.emit(Op::LoopHead(index), span);
        open
    }

    /// Marks the end of the test at a loop's head, which has branched to the next instruction or to the exit.
    pub fn end_loop_test(&mut self, open: OpenLoop) {
        self.function.loops[open.index].test_end = self.pc();
    }

    pub fn end_loop(&mut self, open: OpenLoop) {
        self.jump(open.head, self.function.loops[open.index].span);
        self.function.loops[open.index].code.end = self.pc();
        self.place(open.exit);
    }

    /// Sends exceptions thrown since `start` to `target`. Inner blocks must be added first.
    pub fn add_handler(&mut self, start: Pc, target: Label) {
        self.function.handlers.push(Handler { covers: start..self.pc(), target: target.0, depth: 0 });
    }

    // The statements as they stand in the text.

    pub fn begin_statement(&mut self, kind: StatementKind, span: Span, takes_neighbours: bool) {
        let (parent, list, code) = (self.statement, self.list, self.pc()..self.pc());
        self.statement = Some(self.function.statements.len());
        self.function.statements.push(Statement { kind, span, parent, list, takes_neighbours, code });
    }

    pub fn end_statement(&mut self) {
        let end = self.pc();
        if let Some(index) = self.statement {
            let statement = &mut self.function.statements[index];
            statement.code.end = end;
            (self.statement, self.list) = (statement.parent, statement.list);
        }
    }

    /// Starts a new list of statements, and gives the list to go back to with [`Self::end_list`].
    pub fn begin_list(&mut self) -> usize {
        self.list_count += 1;
        std::mem::replace(&mut self.list, self.list_count)
    }

    pub fn end_list(&mut self, outer: usize) {
        self.list = outer;
    }
}
