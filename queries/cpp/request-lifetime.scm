; What keeps or drops a handle or an address, beyond the patterns for C.

((_ function: (_ field: (_) @name)) @keep
  (#any-of? @name "push_back" "emplace_back" "push_front" "emplace_front" "push" "emplace" "insert"))

((_ function: (_ field: (_) @name)) @remove
  (#any-of? @name "pop_back" "pop_front" "pop" "erase"))

((_ function: (_ field: (_) @name)) @clear
  (#eq? @name "clear"))

((call_expression function: [(field_expression field: (_) @name) (qualified_identifier) @name]) @swap
  (#any-of? @name "swap" "std::swap"))

((_ function: (_) @name) @spawn
  (#any-of? @name "std::thread" "std::jthread" "std::async"))

((declaration type: (_) @name) @spawn
  (#any-of? @name "std::thread" "std::jthread" "thread"))
