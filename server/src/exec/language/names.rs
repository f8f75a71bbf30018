//! Finds what a name that is not a local stands for.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::eval::constant_value;
use crate::exec::Machine;
use crate::exec::model::*;
use crate::ir::{Definition, Expr, FileId, Function, Name, Type, Variable};
use crate::mpi;
use crate::project::ItemRef;
use crate::syntax::{Item, ItemKind};

/// How many items to search for a mention of a global before assuming that there is one.
const MAX_SEARCHED_ITEMS: usize = 12;

/// What a run has learnt about the program's names. It holds on every path.
#[derive(Default)]
pub struct Names<'p> {
    /// Set while a declaration outside any function is evaluated.
    pub outer_file: Option<FileId>,
    pub initial_objects: FxHashMap<Region, Rc<Object<'p>>>,
    pub empty_object: Rc<Object<'p>>,
    pub declared: FxHashMap<Region, Ty>,
    /// What calls that were not followed have returned.
    pub results: FxHashSet<Region>,
    /// The globals that some path has given a value.
    pub globals_in_use: Vec<(Region, Name)>,
    pub constants: FxHashSet<Region>,
    /// The elements of classes that overload `[]`.
    pub blurred: FxHashSet<Region>,
    /// The functions that were not followed, and so may have changed globals.
    pub skipped: FxHashSet<Name>,
    pub types: FxHashMap<(Name, FileId), Ty>,
    pub fields: FxHashMap<(Ty, Name), Option<(&'p Variable, Ty)>>,
    pub functions: FxHashMap<(Option<Name>, Name, FileId), Rc<[ItemRef]>>,
    pub has_own_copy: FxHashMap<Ty, bool>,
    pub stored_ranks: FxHashMap<(Name, Option<Ty>), crate::exec::mpi::Stored>,
    pub never_returns: FxHashMap<ItemRef, bool>,
    globals: FxHashMap<(Name, FileId, Option<Name>), Option<Place>>,
    /// The functions that a function calls at any depth, if they are few.
    closures: FxHashMap<Name, Option<Vec<ItemRef>>>,
    mentions: FxHashMap<(Name, Name), bool>,
    /// How many declarations are being evaluated, one for another.
    pub depth: usize,
}

impl Names<'_> {
    pub fn note_use(&mut self, object: Region, root: Root) {
        if let Root::Global(name, _) = root
            && let Err(at) = self.globals_in_use.binary_search_by_key(&object, |it| it.0)
        {
            self.globals_in_use.insert(at, (object, name));
        }
    }
}

impl<'p> Machine<'p> {
    pub(super) fn definitions(&mut self, item: ItemRef) -> &'p [Definition] {
        self.used.insert(item);
        self.project.definitions(item)
    }

    pub(super) fn this(&self) -> Option<Place> {
        self.frame().this.filter(|_| self.names.outer_file.is_none())
    }

    pub(super) fn resolve_name(&mut self, name: Name) -> Operand<'p> {
        if let Some(place) = self.host_variable(name) {
            return Operand::Place(place);
        }
        if let Some(this) = self.this()
            && self.find_field(this.ty, name).is_some()
        {
            return Operand::Place(self.field(this, name));
        }
        if let Some(place) = self.global(name) {
            self.recall_rank(place, name, None);
            return Operand::Place(place);
        }
        if let [only] = self.functions_named(None, name)[..]
            && self.may_matter(only)
            && let Some(function) = self.function_of(only)
        {
            return Operand::Value(Value::Function(ByAddress(function)));
        }
        if let Some(constant) = mpi::renamed_constant(&name) {
            return Operand::Value(constant_value(constant));
        }
        Operand::Place(match self.this() {
            Some(this) => self.field(this, name),
            None => Place::start_of(self.regions.of_root(Root::Global(name, None)), Ty::UNKNOWN),
        })
    }

    /// A local of the function that a lambda or an internal procedure is written in.
    pub(super) fn host_variable(&self, name: Name) -> Option<Place> {
        let host = self.frame().function.host.filter(|_| self.names.outer_file.is_none())?;
        let is_host = |frame: &&Frame| frame.function.name == host || frame.function.host == Some(host);
        self.state.frames.iter().rev().skip(1).filter(is_host).find_map(|frame| {
            let slot =
                frame.slots.iter().rev().find(|slot| frame.function.locals[slot.local.0].name == name)?;
            Some(slot.place)
        })
    }

    pub(in crate::exec) fn global(&mut self, name: Name) -> Option<Place> {
        let function = self.frame().function;
        let key = (name, self.file(), function.has_array_values.then_some(function.name));
        if let Some(&known) = self.names.globals.get(&key) {
            return known;
        }
        self.names.globals.insert(key, None);
        let (module, variables) = self.find_variables(name, function);
        let variable = *variables.iter().find(|it| it.initial.is_some()).or(variables.first())?;
        // Definitions under different settings, of which none is the one.
        let is_ambiguous = variables.iter().filter(|it| it.is_definition).count() > 1;
        let place = self.outside_functions(variable.span.item.file, |machine| {
            let ty = if is_ambiguous { Ty::UNKNOWN } else { machine.resolve_type(&variable.ty) };
            let is_known = variable.is_definition && !is_ambiguous;
            let initial = is_known.then_some((&variable.ty, variable.initial.as_ref()));
            machine.static_place(Root::Global(name, module), ty, initial)
        });
        self.names.globals.insert(key, place);
        place
    }

    /// The declarations of a global that a function means, and their module.
    fn find_variables(&mut self, name: Name, user: &Function) -> (Option<Name>, Vec<&'p Variable>) {
        let (project, file) = (self.project, self.file());
        let module_of = |item: &Item| item.names.first().copied().filter(|_| user.has_array_values);
        let declares = |item: &Item| item.kind == ItemKind::Declarations;
        let is_imported = |item: &Item| {
            module_of(item).is_some_and(|it| user.imports.contains(&it) || user.owner == Some(it))
        };
        let mut items = project.nearest_items(name, file, |item| declares(item) && is_imported(item));
        if items.is_empty() {
            items = project.nearest_items(name, file, declares);
            let is_foreign = |item: &ItemRef| !project.is_visible(item.file, file);
            // A variable of a file that is not included may belong to anyone.
            items.retain(|item| user.has_array_values || !is_foreign(item));
        }
        let module = items.first().and_then(|&item| module_of(project.item(item)));
        let definitions: Vec<_> = items.into_iter().flat_map(|item| self.definitions(item)).collect();
        let variables = definitions.into_iter().filter_map(|definition| match definition {
            Definition::Variable(variable) if variable.name == name => Some(variable),
            _ => None,
        });
        (module, variables.collect())
    }

    /// Evaluates a declaration that stands outside any function. `None` if declarations refer to one another.
    pub(super) fn outside_functions<T>(
        &mut self,
        file: FileId,
        evaluate: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        if self.names.depth > 16 {
            return None;
        }
        self.names.depth += 1;
        let outer = self.names.outer_file.replace(file);
        let result = evaluate(self);
        self.names.outer_file = outer;
        self.names.depth -= 1;
        Some(result)
    }

    /// The place of a variable that lives as long as the program, given its definition if that is known.
    pub(super) fn static_place(
        &mut self,
        root: Root,
        ty: Ty,
        definition: Option<(&Type, Option<&'p Expr>)>,
    ) -> Place {
        let place = Place::start_of(self.regions.of_root(root), ty);
        let region = place.address.region;
        let (Root::Global(name, _), Some((written, initial))) = (root, definition) else { return place };
        if self.names.declared.insert(region, ty).is_some() || self.state.memory.contains_key(&region) {
            return place;
        }
        let is_constant = initial.is_some() && is_constant(written);
        let is_unchanged = |machine: &mut Self| {
            !machine.names.skipped.clone().into_iter().any(|it| machine.may_mention(it, name))
        };
        if is_constant || self.is_from_start && is_unchanged(self) {
            let has_constructor = self.types.class_name(self.types.scalar(ty)).is_some();
            let is_zeroed = !self.has_array_values() && !has_constructor;
            let fill = if is_zeroed { Fill::Each(Value::ZERO) } else { self.unknown_fill() };
            self.create(root, ty, fill);
            if let Some(initial) = initial.filter(|_| !has_constructor) {
                self.initialize_from(place, initial);
            }
            self.names.initial_objects.extend(self.state.memory.remove_entry(&region));
            if is_constant {
                self.names.constants.insert(region);
            }
        }
        place
    }

    /// Whether the text of `function`, or of what it calls, may name `variable`.
    pub(super) fn may_mention(&mut self, function: Name, variable: Name) -> bool {
        let (project, file) = (self.project, self.file());
        let closure = self.names.closures.entry(function).or_insert_with(|| {
            let (mut names, mut items) = (vec![function], Vec::new());
            while let Some(name) = names.pop() {
                for item in project.nearest_items(name, file, |item| item.kind != ItemKind::Declarations) {
                    if items.len() == MAX_SEARCHED_ITEMS {
                        return None;
                    } else if !items.contains(&item) {
                        items.push(item);
                        self.used.insert(item);
                        names.extend(&project.item(item).calls);
                    }
                }
            }
            Some(items)
        });
        let word = variable.rsplit([':', '/']).next().unwrap_or_default();
        let search = || {
            closure.as_ref().is_none_or(|items| items.iter().any(|&item| project.item_mentions(item, word)))
        };
        *self.names.mentions.entry((function, variable)).or_insert_with(search)
    }
}

pub(super) fn is_constant(ty: &Type) -> bool {
    match ty {
        Type::Const(_) => true,
        Type::Array { element, .. } => is_constant(element),
        _ => false,
    }
}
