//! The executions of MPI calls, for the rules that judge one call by its arguments.

use rustc_hash::FxHashSet;

use super::{Finding, Rule, Run};
use crate::exec::model::{Argument, MpiCall, Site, Value};
use crate::exec::{Appraisal, Circumstances, Event, EventKind};
use crate::fix::Structure;
use crate::ir::{ExprKind, Op, Span};
use crate::mpi::{Datatype, Meaning, Parameter, Role};

/// One execution of a call.
#[derive(Clone, Copy)]
pub struct Visit<'a, 'p> {
    pub run: &'a Run<'p>,
    pub call: &'a MpiCall<'p>,
    pub circumstances: &'a Circumstances<'p>,
}

/// One argument of it.
#[derive(Clone, Copy)]
pub struct Given<'a, 'p> {
    pub position: usize,
    pub parameter: &'static Parameter,
    pub argument: &'a Argument<'p>,
    pub appraisal: &'a Appraisal<'p>,
}

impl<'p> Run<'p> {
    pub(super) fn visits_in<'a>(&'a self, events: &'a [Event<'p>]) -> impl Iterator<Item = Visit<'a, 'p>> {
        events.iter().filter_map(move |event| match &event.kind {
            EventKind::Called { call, circumstances, .. } => Some(Visit { run: self, call, circumstances }),
            _ => None,
        })
    }

    pub(super) fn all_visits<'a>(&'a self) -> impl Iterator<Item = Visit<'a, 'p>> {
        self.visits_in(&self.events).chain(self.worlds.iter().flat_map(|world| self.visits_in(&world.events)))
    }

    /// Judges each call. A fault counts if it needs no open condition, or shows however the call is reached.
    pub(super) fn judge_calls(&self, judge: impl Fn(Visit<'_, 'p>) -> Option<Finding>) -> Vec<Finding> {
        let mut findings = Vec::new();
        let worlds = self.worlds.iter().filter(|world| self.suits(world)).map(|world| &world.events[..]);
        for events in [&self.events[..]].into_iter().chain(worlds) {
            let (mut faults, mut sound) = (Vec::new(), Vec::new());
            for visit in self.visits_in(events) {
                match judge(visit) {
                    Some(finding) => faults.push((visit, finding)),
                    None => sound.push(&visit.call.site),
                }
            }
            if faults.is_empty() {
                continue;
            }
            let mut excused: FxHashSet<&Site> = sound.into_iter().collect();
            for (Visit { call, circumstances, .. }, _) in &faults {
                if circumstances.choices.is_empty() && !circumstances.is_guessed {
                    excused.remove(&call.site);
                }
            }
            findings.extend(faults.into_iter().filter(|it| excused.insert(&it.0.call.site)).map(|it| it.1));
        }
        findings
    }
}

impl<'a, 'p> Visit<'a, 'p> {
    pub fn at(self, position: usize) -> Option<Given<'a, 'p>> {
        let (parameter, argument) = (&self.call.procedure.parameters[position], self.call.at(position)?);
        Some(Given { position, parameter, argument, appraisal: &self.circumstances.arguments[position] })
    }

    /// Every execution of the same text, this one included.
    pub fn all_of_its_call(self) -> impl Iterator<Item = Visit<'a, 'p>> {
        self.run.all_visits().filter(move |other| other.call.site.span() == self.call.site.span())
    }

    pub fn named(self, name: &str) -> Option<Given<'a, 'p>> {
        self.at(self.call.procedure.position(name)?)
    }

    /// The arguments that MPI looks at on this rank. None, if the call is not well formed.
    pub fn significant(self) -> impl Iterator<Item = Given<'a, 'p>> {
        let positions = (0..self.call.arguments.len()).filter(move |_| self.call.is_well_formed());
        positions
            .filter_map(move |position| self.at(position))
            .filter(move |given| !self.ignores(given.parameter))
    }

    fn ignores(self, parameter: &Parameter) -> bool {
        let is_in_place = |buffer| {
            self.call.value(buffer).is_some_and(|it| {
                it.is("MPI_IN_PLACE") || matches!(it, Value::Number(term) if term.known().is_none())
            })
        };
        let describes = |side: &str| {
            parameter.role != Role::Buffer
                && parameter.name.starts_with(side)
                && !parameter.name.ends_with("tag")
        };
        let is_collective = self.call.procedure.family == crate::mpi::Family::Collective;
        // Some rank is the root, and with no open condition this may be the one.
        let may_be_root = self
            .circumstances
            .is_root
            .unwrap_or(self.circumstances.choices.is_empty() && self.has_fixed_value(parameter));
        parameter.is_root_only && !may_be_root
            || self.call.leaves_out(parameter)
            || is_collective
                && (describes("send") && is_in_place("sendbuf")
                    || describes("recv") && is_in_place("recvbuf"))
            || parameter.name.starts_with("origin")
                && self.call.value("op").is_some_and(|op| op.is("MPI_NO_OP"))
    }

    /// Whether the argument is written out in the call, and so is the same on every rank.
    fn has_fixed_value(self, parameter: &Parameter) -> bool {
        let expr = self.call.named(parameter.name).and_then(|argument| argument.expr);
        parameter.role == Role::Buffer && self.call.named(parameter.name).is_some_and(|it| it.place.is_some())
            || expr.is_some_and(|expr| !matches!(expr.kind, ExprKind::Local(_) | ExprKind::Name(_)))
    }

    /// The buffers whose datatype repeats one predefined type at known offsets, each with that argument.
    pub fn typed_buffers(self) -> impl Iterator<Item = (Given<'a, 'p>, Given<'a, 'p>, Datatype)> {
        let buffers = self.significant().filter(|given| given.parameter.role == Role::Buffer);
        buffers.filter_map(move |buffer| {
            let datatype = self.describing(buffer, Role::Handle(crate::mpi::HandleKind::Datatype))?;
            let is_packed = matches!(
                (self.call.procedure.name, buffer.parameter.name),
                ("MPI_Unpack", "inbuf") | ("MPI_Unpack_external", "inbuf")
            );
            let layout = datatype.appraisal.layout.as_ref().filter(|it| it.end.is_some())?;
            Some((buffer, datatype, layout.signature.sole_element()?.datatype)).filter(|_| !is_packed)
        })
    }

    /// The count or the datatype of a buffer.
    pub fn describing(self, buffer: Given, role: Role) -> Option<Given<'a, 'p>> {
        let mut later = (buffer.position..self.call.arguments.len()).filter_map(|position| self.at(position));
        later.find(|given| given.parameter.role == role).filter(|given| !given.parameter.is_array)
    }

    /// Whether its function has text that could not be read, so that the call may be half typed.
    pub fn may_be_unfinished(self) -> bool {
        self.call.site.function().written_code().iter().any(|it| matches!(it.op, Op::Opaque))
    }

    /// Whether an argument's value can be trusted. A variable's may be one that the open conditions rule out.
    pub fn is_sure(self, given: Given) -> bool {
        let is_variable = |it: &ExprKind| matches!(it, ExprKind::Local(_) | ExprKind::Name(_));
        self.circumstances.is_feasible || !given.argument.expr.is_some_and(|expr| expr.any(is_variable))
    }

    pub fn name(self) -> &'static str {
        self.call.procedure.name
    }

    /// The text to change for an argument: in the caller, where a wrapper only hands it on.
    /// Gives that text, and the call in which it stands.
    fn origin(self, given: Given) -> (Span, Span) {
        let mut around = self.call.site.span();
        let Some(mut expr) = given.argument.expr else { return (around, around) };
        for (site, caller) in self.call.site.chain().zip(self.call.site.chain().skip(1)) {
            let (function, mut inner) = (site.function(), expr);
            while let ExprKind::Cast(_, operand) = &inner.kind {
                inner = operand;
            }
            let ExprKind::Local(local) = inner.kind else { break };
            let position = function.parameters.iter().position(|parameter| parameter.local == local);
            let is_changed = Structure { project: self.run.project, function }
                .may_change(function.parameters.len().min(site.pc)..site.pc, &function.locals[local.0].name);
            let call = caller.call().filter(|call| {
                call.arguments.len() == function.parameters.len()
                    && call.arguments.iter().all(|it| it.keyword.is_none())
            });
            match position.zip(call).filter(|_| !is_changed || function.has_array_values) {
                Some((position, call)) => (expr, around) = (&call.arguments[position].value, caller.span()),
                None => break,
            }
        }
        (expr.span, around)
    }

    pub fn quote(self, given: Given) -> String {
        self.run.quote(self.origin(given).0)
    }

    /// A finding about one argument. The call itself is its cause, so a call gets one.
    pub fn finding(self, rule: &'static Rule, given: Given, message: String) -> Finding {
        let ((span, around), call) = (self.origin(given), self.call.site.span());
        let finding = Finding::new(rule, span, message)
            .caused_by((if around.contains(span) { around } else { span }).start());
        if call.contains(span) {
            finding
        } else {
            finding.related(call, format!("passed on to `{}` here", self.name()))
        }
    }
}

impl Given<'_, '_> {
    pub fn datatype(self) -> Option<Datatype> {
        let Value::Constant(constant) = self.argument.value else { return None };
        if let Meaning::Datatype(datatype) = constant.meaning { Some(datatype) } else { None }
    }

    /// The name of the MPI constant that it is.
    pub fn constant(self) -> Option<&'static str> {
        if let Value::Constant(constant) = self.appraisal.handle.unwrap_or(self.argument.value) {
            Some(&constant.name)
        } else {
            None
        }
    }
}
