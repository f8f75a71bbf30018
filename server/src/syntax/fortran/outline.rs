//! Splits a file into its program units, without parsing it.

use rustc_hash::FxHashSet;

use super::reader::{Code, Form, LineKind};
use super::specification::{Attributes, Specification};
use super::statement::{Construct, Header, Kind, Statement};
use super::text;
use crate::ir::Name;
use crate::mpi;
use crate::syntax::{Item, ItemKind, Language, Macro, Outline};

pub fn outline(file: &str, language: Language) -> Outline {
    let code = Code::read(file, 0..file.len(), Form::of(file, language));
    let lower = code.text.to_ascii_lowercase();
    let mut scanner =
        Scanner { code: &code, lower: &lower, outline: Outline::default(), open: Vec::new(), groups: 0 };
    for line in &code.lines {
        let statement = Statement::new(&lower, line);
        if statement.kind == Kind::Include {
            let path = Statement::included_path(scanner.as_written(statement.rest));
            scanner.outline.includes.extend(path.map(str::to_owned));
        }
        match line.kind {
            LineKind::Code => scanner.statement(&statement),
            LineKind::Preprocessor => scanner.directive(&statement),
            LineKind::OpenMp => {}
        }
    }
    scanner.close_down_to(0);
    scanner.outline.items.sort_by_key(|item| item.range.start);
    scanner.outline
}

struct Scanner<'a> {
    code: &'a Code,
    lower: &'a str,
    outline: Outline,
    /// The units that have begun and not ended, outermost first.
    open: Vec<OpenUnit<'a>>,
    /// How many `#if` groups are open.
    groups: usize,
}

struct OpenUnit<'a> {
    item: Item,
    specification: Specification<'a>,
    seen_calls: FxHashSet<&'a str>,
    /// False for statements outside any unit, until an `end` shows them to be a main program and no fragment.
    is_certain: bool,
    has_contains: bool,
}

impl<'a> Scanner<'a> {
    fn as_written(&self, part: &str) -> &'a str {
        &self.code.text[text::range_in(self.lower, part)]
    }

    fn origin(&self, part: &str) -> std::ops::Range<usize> {
        self.code.origin(text::range_in(self.lower, part))
    }

    fn directive(&mut self, statement: &Statement<'a>) {
        match statement.kind {
            Kind::Open(Construct::Group) => self.groups += 1,
            Kind::Close(Construct::Group) => self.groups = self.groups.saturating_sub(1),
            _ if statement.text.starts_with("define")
                && let Some((name, body)) = text::name(statement.rest) =>
            {
                let mut mentions: Vec<Name> = Vec::new();
                for word in text::words(body) {
                    let name = mpi::procedure_in_any_case(word.name).map_or(word.name, |it| it.name);
                    mentions.extend([name, self.as_written(word.name)].map(Name::from));
                }
                mentions.sort_unstable();
                mentions.dedup();
                self.outline.macros.push(Macro {
                    name: self.as_written(name).into(),
                    definition: self.origin(name).end..self.origin(statement.text).end,
                    mentions,
                    is_conditional: self.groups > 0,
                });
            }
            _ => {}
        }
    }

    fn statement(&mut self, statement: &Statement<'a>) {
        let is_nested = self.open.last_mut().is_some_and(|unit| unit.specification.add(statement));
        match statement.kind {
            _ if is_nested => {}
            Kind::Program | Kind::Module | Kind::Procedure | Kind::ModuleProcedure => self.begin(statement),
            Kind::EndUnit => return self.end(statement),
            _ if self.open.is_empty() => {
                self.push(statement, ItemKind::Main, false);
                self.open[0].specification.add(statement);
            }
            _ => {}
        }
        let end = self.origin(statement.text).end;
        self.open.iter_mut().for_each(|unit| unit.item.range.end = end);
        if let Some(unit) = self.open.last_mut().filter(|_| !is_nested) {
            unit.has_contains |= statement.kind == Kind::Contains;
            if statement.is_executable() {
                self.note_calls(statement);
            }
        }
    }

    fn begin(&mut self, statement: &Statement<'a>) {
        let kind = match statement.kind {
            Kind::Program => ItemKind::Main,
            Kind::Module => ItemKind::Declarations,
            _ => ItemKind::Function,
        };
        // The arms of an `#if` may each give a header for one body.
        let name = Header::of(statement).name;
        let is_same =
            |unit: &OpenUnit| unit.is_certain && unit.item.kind == kind && unit.item.names[0] == name;
        if self.groups > 0 && self.open.last().is_some_and(is_same) {
            return;
        }
        // A unit that cannot hold this one has lost its `end`. Internal procedures hold none.
        let mut hosts = 0;
        for unit in self.open.iter().filter(|_| kind == ItemKind::Function) {
            hosts += usize::from(unit.has_contains || !unit.item.is_function());
            if unit.item.is_function() {
                break;
            }
        }
        self.close_down_to(hosts);
        self.push(statement, kind, true);
    }

    fn push(&mut self, first: &Statement<'a>, kind: ItemKind, is_certain: bool) {
        let owner = self.open.first().filter(|unit| !unit.item.is_function()).map(|unit| unit.item.names[0]);
        let names = vec![Header::of(first).name.into()];
        self.open.push(OpenUnit {
            item: Item { kind, names, owner, range: self.origin(first.text), ..Item::default() },
            specification: Specification::default(),
            seen_calls: FxHashSet::default(),
            is_certain,
            has_contains: false,
        });
    }

    fn end(&mut self, statement: &Statement<'a>) {
        let is_outermost =
            ["end module", "end program"].iter().any(|it| text::after(statement.text, it).is_some());
        let named = self.open.iter().rposition(|unit| unit.item.names[0] == statement.rest);
        let innermost = self.open.len().checked_sub(1);
        let Some(depth) = innermost.map(|last| if is_outermost { 0 } else { named.unwrap_or(last) }) else {
            return;
        };
        let ends_procedure =
            ["subroutine", "function"].iter().any(|it| statement.text[3..].trim().starts_with(it));
        if ends_procedure && self.open[depth].item.kind != ItemKind::Function {
            return;
        }
        self.close_down_to(depth + 1);
        let end = self.origin(statement.text).end;
        self.open.iter_mut().for_each(|unit| unit.item.range.end = end);
        self.open[depth].is_certain = true;
        self.close_down_to(depth);
    }

    fn close_down_to(&mut self, depth: usize) {
        while self.open.len() > depth
            && let Some(OpenUnit { mut item, specification, is_certain, .. }) = self.open.pop()
        {
            for generic in &specification.generics {
                self.outline.items.push(Item {
                    kind: ItemKind::Generic,
                    names: vec![generic.name.into()],
                    owner: if item.is_function() { item.owner } else { Some(item.names[0]) },
                    range: self.origin(generic.ends[0]).start..self.origin(generic.ends[1]).end,
                    calls: generic.specifics.iter().map(|&name| name.into()).collect(),
                    ..Item::default()
                });
            }
            if !is_certain {
                continue;
            }
            if !item.is_function() {
                let variables = specification.symbols.all.iter().filter(|it| !it.has(Attributes::EXTERNAL));
                let names = variables.map(|it| it.name).chain(specification.records.iter().map(|it| it.name));
                item.names.extend(names.map(Name::from));
                item.calls.clear();
            }
            self.outline.items.push(item);
        }
    }

    fn note_calls(&mut self, statement: &Statement<'a>) {
        let text = if matches!(statement.kind, Kind::Call | Kind::Guarded(_)) {
            statement.text
        } else {
            statement.rest
        };
        for word in text::words(text) {
            let follows_call = word.before.ends_with("call");
            let is_method = word.before.ends_with('%') && word.after.is_empty() && text.contains("call ");
            let may_be_macro = statement.kind == Kind::Unknown && word.before.is_empty();
            if !(word.after.starts_with('(') && word.name != "if"
                || follows_call
                || is_method
                || may_be_macro)
            {
                continue;
            }
            let symbol = self.open.iter().rev().find_map(|unit| unit.specification.symbols.get(word.name));
            if symbol.is_some_and(|it| it.shape.is_some()) && !word.before.ends_with('%') {
                continue;
            }
            let procedure = mpi::procedure_in_any_case(word.name).filter(|_| !word.before.ends_with('%'));
            if procedure.is_some() {
                self.outline.mpi_calls.push(self.origin(word.name));
            }
            let uses = self.open.iter().flat_map(|unit| &unit.specification.uses);
            let renamed =
                uses.flat_map(|it| &it.names).find(|it| it.0 == word.name).map_or(word.name, |it| it.1);
            let names = procedure.map_or([renamed, self.as_written(word.name)], |it| [it.name; 2]);
            if let Some(unit) = self.open.last_mut() {
                unit.item
                    .calls
                    .extend(names.into_iter().filter(|name| unit.seen_calls.insert(name)).map(Name::from));
            }
        }
    }
}
