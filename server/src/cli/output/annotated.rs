//! A finding in its source, for people.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::shown;
use crate::analysis::Diagnostic;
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
        let notes =
            related.map(|(location, text)| AnnotationKind::Context.span(location.range.clone()).label(text));
        let primary =
            (*first == diagnostic.location).then(|| AnnotationKind::Primary.span(first.range.clone()));
        Snippet::source(&project.file(first.file).source.text)
            .path(shown(&project.file(first.file).path, base))
            .annotations(primary)
            .annotations(notes)
    });
    let group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.rule.name))
        .elements(snippets);
    let renderer = if has_colors { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group])
}
