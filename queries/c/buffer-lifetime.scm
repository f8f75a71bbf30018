; What allocates, frees, writes and reads memory. C++ uses these patterns too.
; Each capture but @name is an `ir::Idiom`. Of two patterns that match, the earlier wins.
; `(_ function: (_))` is a call. Naming one kind of node costs a millisecond at each start, and naming only inner ones more.

((_ function: (_) @name) @allocate
  (#any-of? @name "malloc" "std::malloc"))

((_ function: (_) @name) @allocate-zeroed
  (#any-of? @name "calloc" "std::calloc"))

((_ function: (_) @name) @reallocate
  (#any-of? @name "realloc" "std::realloc"))

((_ function: (_) @name) @release
  (#any-of? @name "free" "std::free"))

((_ function: (_) @name) @write
  (#match? @name "^(std::)?(mem(cpy|move|set)|bzero|v?sn?printf|strn?(cpy|cat)|fread|fgets|qsort|gethostname)$"))

((_ function: (_) @name) @read
  (#match? @name "^(std::)?(v?f?printf|f?puts|putchar|fwrite|fflush|perror|memcmp|strlen|u?sleep|nanosleep|s?rand(om|48)?|drand48|clock|getpid|f(open|close)|is(alpha|digit|space|nan))$"))

((_ function: (_) @name) @pure
  (#match? @name "^(std::)?(ato(i|f|ll?)|strto(d|f|u?ll?)|sto(i|d|f|u?ll?)|strn?(case)?cmp|getenv|(sqrt|cbrt|pow|exp|log|log2|log10|floor|ceil|l?round|fabs|fmod|fmin|fmax|a?(sin|cos|tan))f?)$"))

((_ function: (_) @name) @input
  (#match? @name "^(std::)?([fs]?scanf|getline)$"))

; A project's own wrappers, known by their names.

((call_expression function: [(identifier) (parenthesized_expression)] @name) @allocator
  (#match? @name "(?i-u)alloc")
  (#not-match? @name "(?i-u)(de|re)_?alloc"))

((call_expression function: [(identifier) (parenthesized_expression)] @name) @deallocator
  (#match? @name "(?i-u:free)[A-Z0-9]?[ )]*$")
  (#not-match? @name "MPI_"))
