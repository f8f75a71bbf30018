//! A finding in its source, for people.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::shown;
use crate::analysis::{Diagnostic, Location};
use crate::project::Project;
use crate::rules::Severity;

pub fn finding(project: &Project, diagnostic: &Diagnostic, base: &Path, has_colors: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Information => Level::INFO,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    let mut files = vec![&diagnostic.location];
    for (location, _) in &diagnostic.related {
        if files.iter().all(|other| other.file != location.file) {
            files.push(location);
        }
    }
    let snippets = files.into_iter().map(|first| {
        let related = diagnostic.related.iter().filter(|(location, _)| location.file == first.file);
        // The renderer reads all the text that it is given.
        let source = &project.file(first.file).source;
        let hull = related.clone().fold(first.range.clone(), |all, (it, _)| {
            all.start.min(it.range.start)..all.end.max(it.range.end)
        });
        let lines = source.lines_of(hull);
        let within = |at: &Location| at.range.start - lines.start..at.range.end - lines.start;
        let notes =
            related.map(|(location, text)| AnnotationKind::Context.span(within(location)).label(text));
        let primary = (*first == diagnostic.location).then(|| AnnotationKind::Primary.span(within(first)));
        Snippet::source(&source.text[lines.clone()])
            .line_start(source.line_and_column(lines.start).0)
            .path(shown(&project.file(first.file).path, base))
            .annotations(primary)
            .annotations(notes)
    });
    let group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.rule.name))
        .elements(snippets);
    let renderer = if has_colors { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group])
}
