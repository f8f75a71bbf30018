-- Runs the configuration that docs/editors.md gives, word for word.
local page = table.concat(vim.fn.readfile('docs/editors.md'), '\n')
assert(loadstring(page:match('```lua\n(vim%.pack%.add.-)```')))()
