; What ends or forks the thread of control that holds a request. C++ uses these patterns too.
; Each capture but @name is an `ir::Idiom`. Of two patterns that match, the earlier wins.
; `(_ function: (_))` is a call. Naming one kind of node costs a millisecond at each start, and naming only inner ones more.

((_ function: (_) @name) @spawn
  (#any-of? @name "pthread_create" "thrd_create"))

((_ function: (_) @name) @read
  (#match? @name "^(pthread_(join|detach|(mutex|cond|barrier)_[a-z]+)|thrd_join|omp_[a-z_]+|(cuda|hip)[A-Za-z]*Synchronize)$"))

((_ function: (_) @name) @exit
  (#match? @name "^(std)?(::)?(_?exit|_Exit|quick_exit|abort|terminate|(sig)?longjmp|__builtin_(trap|unreachable))$"))
