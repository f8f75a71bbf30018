; What keeps, moves or ends the storage of a request. The text is in lower case by the time it is parsed.

(pointer_association_statement) @point
(nullify_statement) @point
((subroutine_call subroutine: (identifier) @_name) @point
  (#eq? @_name "c_f_pointer"))

((subroutine_call subroutine: (identifier) @_name) @transfer
  (#eq? @_name "move_alloc"))

; A program that ends leaks nothing.
(stop_statement) @exit
((subroutine_call subroutine: (identifier) @_name) @exit
  (#any-of? @_name "exit" "abort"))
