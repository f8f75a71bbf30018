//! Lowers the statements that hold other statements.

use super::statements::header;
use super::{Lowering, specify, unknown};
use crate::ir::{BinaryOp, Expr, ExprKind, Init, Label, Op, Span, Type, UnaryOp};
use crate::syntax::fortran::blocks;
use crate::syntax::fortran::statement::{Construct, Kind, Statement};
use crate::syntax::fortran::text::{self, after, keyword_and_value, list, parenthesized};

/// An array has at most 15 dimensions, and a `forall` has a mask besides.
const MAX_COUNTERS: usize = 16;

/// A construct around the statement being lowered.
pub struct Enclosing<'a> {
    pub construct: Construct,
    pub name: Option<&'a str>,
    /// The label at which a `do` ends.
    pub label: Option<u32>,
    pub next: Label,
    pub exit: Label,
}

/// An `if`, `else`, `case` or the like, with the statements under it.
type Arm<'s, 'a> = (&'s Statement<'a>, &'s [Statement<'a>]);

/// A variable, and its first value, last value and step.
type Counter<'a> = (&'a str, Vec<&'a str>);

impl<'a> Lowering<'a> {
    pub(super) fn construct(&mut self, construct: Construct, whole: &[Statement<'a>]) {
        let dividers = blocks::dividers(whole).unwrap_or_default();
        let arms: Vec<Arm> =
            dividers.windows(2).map(|at| (&whole[at[0]], &whole[at[0] + 1..at[1]])).collect();
        let ((first, body), last) = (arms[0], &whole[whole.len() - 1]);
        let exit = self.enter(construct, first);
        match construct {
            Construct::If | Construct::Group => self.alternatives(&arms, last, exit),
            Construct::Do | Construct::Forall => self.repeat(first, &mut |this| {
                this.list(body);
                this.place_label(last);
            }),
            Construct::Select => self.select(&arms, last),
            Construct::Where => arms.iter().for_each(|(arm, body)| {
                self.read_mask(arm);
                self.list(body);
            }),
            Construct::Associate | Construct::Block => {
                self.builder.open_scope();
                match construct {
                    Construct::Associate => self.associate(header(first)),
                    _ => self.declare_block(&specify(body.iter().copied()).0),
                }
                self.list(body);
                self.builder.close_scope(self.span(last.text));
            }
        }
        self.leave();
        if !matches!(construct, Construct::Do | Construct::Forall) {
            self.place_label(last);
        }
    }

    /// Gives the label of the construct's end.
    fn enter(&mut self, construct: Construct, first: &Statement<'a>) -> Label {
        let exit = self.builder.label();
        self.constructs.push(Enclosing {
            construct,
            name: first.name,
            label: first.loop_label(),
            next: exit,
            exit,
        });
        exit
    }

    fn leave(&mut self) {
        if let Some(enclosing) = self.constructs.pop() {
            self.builder.place(enclosing.exit);
        }
    }

    /// `if`, `where` or `forall` with its one action.
    pub(super) fn guarded(&mut self, construct: Construct, statement: &Statement<'a>) {
        let span = self.span(statement.text);
        let action = parenthesized(statement.rest).map(|(_, action)| Statement::classify(action));
        let Some(action) = action else {
            return self.builder.emit(Op::Opaque, span);
        };
        let mut body = |this: &mut Self| {
            let outer = this.builder.begin_list();
            this.statement(&[action], false);
            this.builder.end_list(outer);
        };
        self.enter(construct, statement);
        match (construct, &list(action.text).collect::<Vec<_>>()[..]) {
            (Construct::Forall, _) => self.repeat(statement, &mut body),
            (Construct::Where, _) => {
                self.read_mask(statement);
                body(self);
            }
            (_, &[negative, zero, positive]) if text::number(negative).is_some() => {
                let value = self.value(header(statement));
                for (op, label) in [(BinaryOp::Less, negative), (BinaryOp::Equal, zero)] {
                    self.goto_if(Expr::binary(op, value.clone(), Expr::integer(0, value.span)), label, span);
                }
                self.goto(positive, span);
            }
            _ => {
                let condition = self.value(header(statement));
                self.when(condition, body);
            }
        }
        self.leave();
    }

    fn read_mask(&mut self, statement: &Statement<'a>) {
        if let Some((mask, _)) = parenthesized(statement.rest) {
            let mask = self.value(mask);
            self.builder.emit(Op::Read(vec![mask]), self.span(statement.text));
        }
    }

    /// The arms of an `if` or an `#if`.
    fn alternatives(&mut self, arms: &[Arm<'_, 'a>], last: &Statement<'a>, exit: Label) {
        // Each `else if` is a conditional of its own, in the second list of the one before.
        let mut outer_lists = Vec::new();
        for (position, &(arm, body)) in arms.iter().enumerate() {
            let span = self.span(arm.text);
            let condition = if last.kind == Kind::Close(Construct::Group) {
                Some(self.outlined.unit.condition(arm).unwrap_or(unknown(span)))
            } else if arm.rest.starts_with('(') {
                if position > 0 {
                    outer_lists.push(self.builder.begin_list());
                    self.begin(self.conditional(arm), span.to(self.span(last.text)), false);
                }
                Some(self.value(header(arm)))
            } else {
                None
            };
            match condition
                .filter(|it| !matches!(it.kind, ExprKind::Integer(1..)) || position + 1 < arms.len())
            {
                Some(condition) => self.when(condition, |this| {
                    this.list(body);
                    if position + 1 < arms.len() {
                        this.builder.jump(exit, span);
                    }
                }),
                None => self.list(body),
            }
        }
        for outer in outer_lists.into_iter().rev() {
            self.end();
            self.builder.end_list(outer);
        }
    }

    fn select(&mut self, arms: &[Arm<'_, 'a>], last: &Statement<'a>) {
        let (selector, arms) = (header(arms[0].0), &arms[1..]);
        let end = self.builder.label();
        self.builder.open_scope();
        let is_on_value = arms.iter().all(|(arm, _)| arm.text.starts_with("case"));
        let value = is_on_value.then(|| self.value(selector));
        self.associate(selector);
        let labels: Vec<_> = arms.iter().map(|_| self.builder.label()).collect();
        let mut default = end;
        for (&(arm, _), &label) in arms.iter().zip(&labels) {
            let Some((cases, _)) = parenthesized(arm.rest) else {
                default = label;
                continue;
            };
            for case in list(cases) {
                let matches = value.as_ref().and_then(|value| self.case_condition(value, case));
                let otherwise = self.builder.label();
                self.builder.branch(matches.unwrap_or(unknown(self.span(case))), label, otherwise);
                self.builder.place(otherwise);
            }
        }
        self.builder.jump(default, self.span(selector));
        for (&(arm, body), label) in arms.iter().zip(labels) {
            self.builder.place(label);
            self.list(body);
            self.builder.jump(end, self.span(arm.text));
        }
        self.builder.place(end);
        self.builder.close_scope(self.span(last.text));
    }

    fn case_condition(&mut self, value: &Expr, case: &'a str) -> Option<Expr> {
        let tests = match text::split_once(case, ":") {
            Some((low, high)) => vec![(BinaryOp::GreaterEqual, low), (BinaryOp::LessEqual, high)],
            None => vec![(BinaryOp::Equal, case)],
        };
        let span = self.span(case);
        let tests = tests.into_iter().filter(|(_, bound)| !bound.is_empty());
        let tests =
            tests.map(|(op, bound)| Expr { span, ..Expr::binary(op, value.clone(), self.value(bound)) });
        tests.reduce(|low, high| Expr::binary(BinaryOp::And, low, high))
    }

    /// Binds each `name => selector` of a list.
    fn associate(&mut self, associations: &'a str) {
        let pairs = list(associations).filter_map(|it| text::split_once(it, "=>"));
        let bound: Vec<_> = pairs.map(|(name, selector)| (name, self.value(selector))).collect();
        for (name, value) in bound {
            let span = self.span(name);
            let local = self.builder.add_local(name.into(), Type::Reference(Box::default()), span);
            self.builder.emit(Op::Declare(local, Init::Value(value)), span);
        }
    }

    /// Any kind of `do`, or a `forall`.
    fn repeat(&mut self, first: &Statement<'a>, body: &mut dyn FnMut(&mut Self)) {
        let span = self.span(first.text);
        let control =
            text::number(first.rest).map_or(first.rest, |(_, rest)| rest).trim_start_matches([',', ' ']);
        if let (Some(variable), bounds) = keyword_and_value(control) {
            self.count(&[(variable, list(bounds).collect())], span, body);
        } else if let Some((inside, _)) = parenthesized(after(control, "concurrent").unwrap_or(control)) {
            let inside = text::split_once(inside, "::").map_or(inside, |(_, rest)| rest);
            let (mut counters, mut mask) = (Vec::new(), None);
            for (variable, value) in list(inside).map(keyword_and_value).take(MAX_COUNTERS) {
                match variable {
                    Some(variable) => counters.push((variable, text::split(value, ":").collect())),
                    None => mask = Some(value),
                }
            }
            self.builder.open_scope();
            for &(variable, _) in &counters {
                let local = self.builder.add_local(variable.into(), Type::INT, self.span(variable));
                self.builder.emit(Op::Declare(local, Init::Default), span);
            }
            self.count(&counters, span, &mut |this| match mask.map(|mask| this.value(mask)) {
                Some(mask) => this.when(mask, &mut *body),
                None => body(this),
            });
            self.builder.close_scope(span);
        } else {
            let condition =
                after(control, "while").and_then(parenthesized).map_or(control, |(inside, _)| inside);
            self.looped(span, |this| (!control.is_empty()).then(|| this.value(condition)), body, None);
        }
    }

    /// One loop for each counter, nested.
    fn count(&mut self, counters: &[Counter<'a>], span: Span, body: &mut dyn FnMut(&mut Self)) {
        let Some(((variable, bounds), inner)) = counters.split_first() else { return body(self) };
        let variable = self.value(variable);
        let mut bounds = bounds.iter().map(|bound| self.value(bound)).collect::<Vec<_>>().into_iter();
        let first = bounds.next().unwrap_or(unknown(span));
        let last = self.fixed(bounds.next().unwrap_or(unknown(span)));
        let step = bounds.next().unwrap_or(Expr::integer(1, span));
        let compare = |op| Expr { span, ..Expr::binary(op, variable.clone(), last.clone()) };
        let falls = matches!(step.kind, ExprKind::Integer(..0) | ExprKind::Unary(UnaryOp::Negate, _));
        let step = self.fixed(step);
        let test = match step.kind {
            _ if falls => compare(BinaryOp::GreaterEqual),
            ExprKind::Integer(_) => compare(BinaryOp::LessEqual),
            _ => {
                let falls = Expr::binary(BinaryOp::Less, step.clone(), Expr::integer(0, step.span));
                let parts = [falls, compare(BinaryOp::GreaterEqual), compare(BinaryOp::LessEqual)];
                Expr::new(ExprKind::Select(Box::new(parts)), span)
            }
        };
        self.builder.emit(Op::Assign { target: variable.clone(), value: first }, span);
        let step =
            Op::Assign { value: Expr::binary(BinaryOp::Add, variable.clone(), step), target: variable };
        self.depth += 1;
        self.looped(span, |_| Some(test), &mut |this| this.count(inner, span, body), Some(step));
        self.depth -= 1;
    }

    /// A loop reads its bounds once.
    fn fixed(&mut self, value: Expr) -> Expr {
        if matches!(value.kind, ExprKind::Integer(_)) { value } else { self.builder.snapshot(value) }
    }

    fn looped(
        &mut self,
        span: Span,
        test: impl FnOnce(&mut Self) -> Option<Expr>,
        body: &mut dyn FnMut(&mut Self),
        step: Option<Op>,
    ) {
        let open = self.builder.begin_loop(span);
        if let Some(test) = test(self) {
            let pass = self.builder.label();
            self.builder.branch(test, pass, open.exit);
            self.builder.place(pass);
        }
        self.builder.end_loop_test(open);
        self.constructs.last_mut().into_iter().for_each(|enclosing| enclosing.next = open.next);
        body(self);
        self.builder.place(open.next);
        step.into_iter().for_each(|step| self.builder.emit(step, span));
        self.builder.end_loop(open);
    }
}
