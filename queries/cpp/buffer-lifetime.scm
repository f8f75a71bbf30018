; What allocates, frees, moves, writes and reads memory, beyond the patterns for C.

(new_expression !placement) @allocate

((_ function: (_) @name) @allocate
  (#match? @name "^(std::)?make_(unique|shared) ?<"))

(delete_expression) @release

((_ function: (_ field: (_) @name)) @resize
  (#any-of? @name "resize" "assign"))

((_ function: (_ field: (_) @name)) @reserve
  (#eq? @name "reserve"))

((_ function: (_) @name) @write
  (#match? @name "^std::(fill|fill_n|iota|generate|sort|stable_sort|reverse|rotate|shuffle)$"))

((_ function: (_) @name) @read
  (#match? @name "^std::(accumulate|reduce|inner_product|count|count_if|equal|all_of|any_of|to_string)$"))
