use proptest::prelude::*;

use super::{body, lower, lower_files};

#[test]
fn macros_without_a_definition_spoil_nothing() {
    for statement in [
        "double *RESTRICT p = NEW(double *, 3);",
        "BEGIN_TIMER\nx = 1;",
        "TRACE(x)\nint y;",
        "FOREACH(i, v) { g(i); }",
        "printf(\"%\" FORMAT \"\\n\", x);",
        "kernel<<<1, 2>>>(x);",
        "x = ((y) = 0, 1);",
    ] {
        for path in ["a.c", "a.cpp"] {
            let code = lower_files(&[(path, &format!("EXPORT int f() {{\n{statement}\nh();\n}}"))]).code();
            assert!(!code.contains("Opaque") && code.ends_with("h()"), "{path}: {statement}: {code}");
        }
    }
}

#[test]
fn a_macro_may_start_a_lambda() {
    assert_eq!(body("run(n, LAMBDA(int i) { g(i); });"), "run(::n, lambda0)");
}

#[test]
fn a_test_case_is_a_function() {
    let lowered = lower("TEST_CASE(\"a\", \"b\") { SECTION(\"c\") { g(); } }");
    assert_eq!(lowered.function("TEST_CASE").to_string().matches("Opaque").count(), 1);
}

#[test]
fn an_error_costs_its_statement() {
    assert_eq!(body("g();\nx = * / 2;\nh();"), "g(); Opaque; h()");
}

#[test]
fn an_unfinished_function_ends_opaque() {
    for text in ["void f() {\n  g();\n", "void f() {\n  if (a) {\n  g();\n}", "void f() {\n  }\n  g();\n}"] {
        let code = lower(text).code();
        assert!(code.contains("g()") && code.ends_with("Opaque"), "{text}: {code}");
    }
}

const PIECES: &str = "void f(int a) {|struct S {|enum|typedef|using|template <|operator|namespace|{|}|(|)|[|]|<|>|;|,|:|::|=|*|~|\
    .|->|\"|'|R\"|/*|\\|\n|\n#if A\n|\n#else\n|\n#endif\n|\n#define M(a, ...) a ## #|\n#pragma omp for\n|\n#include \"a.cpp\"\n|\
    M|a|é|0|int|if|else|for|do|switch|case|try|catch|new|sizeof|return|MPI_Wait|std::vector|decltype|_Pragma";

proptest! {
    #[test]
    fn no_text_panics(pieces in prop::collection::vec(prop::sample::select(PIECES.split('|').collect::<Vec<_>>()), 0..40)) {
        lower(&pieces.join(" "));
        lower(&format!("void f() {{ {} }}", pieces.concat()));
    }
}
