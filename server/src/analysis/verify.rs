//! A wrong fix is worse than none, so each is applied and analysed before it is offered.

use super::{Analysis, Diagnostic, Repair};
use crate::ir::{Definition, FileId, Op};
use crate::project::ItemRef;

impl Analysis {
    /// The repairs that remove a diagnostic, bring no other, and leave the text readable.
    pub fn verified_repairs(&mut self, diagnostic: &Diagnostic) -> Vec<Repair> {
        diagnostic.proposals.iter().filter(|repair| self.cures(diagnostic, repair)).cloned().collect()
    }

    fn cures(&mut self, diagnostic: &Diagnostic, repair: &Repair) -> bool {
        let mut files: Vec<_> = repair
            .files()
            .chain([diagnostic.location.file])
            .chain(diagnostic.related.iter().map(|(location, _)| location.file))
            .collect();
        files.sort();
        files.dedup();
        let (before, unreadable) = (self.report(&files).diagnostics, self.count_unreadable_in(&files));
        let originals: Vec<_> =
            repair.files().map(|file| (file, self.project.file(file).source.text.clone())).collect();
        for (file, text) in &originals {
            self.project.replace_text(*file, repair.apply(*file, text));
        }
        let (after, is_readable) =
            (self.report(&files).diagnostics, self.count_unreadable_in(&files) <= unreadable);
        for (file, text) in originals {
            self.project.replace_text(file, text);
        }
        let count = |all: &[Diagnostic], like: &Diagnostic| {
            all.iter().filter(|it| it.rule.name == like.rule.name).count()
        };
        is_readable
            && count(&after, diagnostic) < count(&before, diagnostic)
            && after.iter().all(|remaining| count(&after, remaining) <= count(&before, remaining))
    }

    fn count_unreadable_in(&self, files: &[FileId]) -> usize {
        self.count_unreadable(files.iter().flat_map(|&file| self.entries(file)))
    }

    pub(super) fn count_unreadable(&self, items: impl Iterator<Item = ItemRef>) -> usize {
        let definitions = items.flat_map(|item| self.project.definitions(item));
        let code = definitions.filter_map(|it| {
            if let Definition::Function(function) = it { Some(function.written_code()) } else { None }
        });
        code.flatten().filter(|instruction| matches!(instruction.op, Op::Opaque)).count()
    }
}
