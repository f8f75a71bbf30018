-- What a person does and sees in Neovim. Each step raises an error when it fails.
local editor = {}

local timeout = 30000

function editor.wait_for(what, condition)
  assert(vim.wait(timeout, condition, 20), ('no %s; diagnostics: %s'):format(what, vim.inspect(vim.diagnostic.get(0))))
end

local wait_for = editor.wait_for

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n')
end

--- Edits a copy of `source` called `name`, alone in a new project.
function editor.open(source, name)
  local project = vim.fn.tempname()
  vim.fn.mkdir(project .. '/.git', 'p')
  vim.fn.writefile(vim.fn.readfile(source), project .. '/' .. name)
  vim.cmd.edit(vim.fn.fnameescape(project .. '/' .. name))
end

function editor.text()
  return text_of(0)
end

--- Waits for a diagnostic of `rule`, puts the cursor on it and returns it.
function editor.go_to_diagnostic(rule)
  local found
  wait_for(rule, function()
    found = vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
      return diagnostic.source == 'mpi-lsp' and diagnostic.code == rule
    end)
    return found ~= nil
  end)
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  return found
end

--- Returns the text of the hover window for the first occurrence of `word`, and leaves the cursor where it was.
function editor.hover(word)
  local cursor = vim.api.nvim_win_get_cursor(0)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search(word, 'cW') > 0, word .. ' is not in the buffer')
  vim.lsp.buf.hover()
  wait_for('hover', function()
    return vim.b.lsp_floating_preview ~= nil
  end)
  local window = vim.b.lsp_floating_preview
  local text = text_of(vim.api.nvim_win_get_buf(window))
  vim.api.nvim_win_close(window, true)
  vim.api.nvim_win_set_cursor(0, cursor)
  return text
end

--- Chooses the code action at the cursor whose title starts with `title`.
function editor.act(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, title)
    end,
  })
end

--- Applies a fix, and waits for every problem to clear.
function editor.fix(title)
  editor.act(title)
  wait_for('clean buffer after "' .. title .. '"', function()
    return vim.bo.modified and #vim.diagnostic.get(0, { severity = { min = vim.diagnostic.severity.WARN } }) == 0
  end)
end

function editor.wait_for_text(pattern, buffer)
  wait_for(pattern, function()
    return text_of(buffer or 0):find(pattern) ~= nil
  end)
end

--- Waits until the buffer's inlay hints are these, joined by semicolons.
function editor.wait_for_hints(expected)
  wait_for('hints "' .. expected .. '"', function()
    local labels = vim.tbl_map(function(hint)
      return hint.inlay_hint.label
    end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
    return table.concat(labels, ';') == expected
  end)
end

--- Returns the report of :checkhealth.
function editor.health()
  vim.cmd.checkhealth('mpi_lsp')
  editor.wait_for_text('The log is')
  local report = editor.text()
  vim.cmd.bwipeout()
  return report
end

function editor.stop_servers()
  for _, client in ipairs(vim.lsp.get_clients()) do
    client:stop()
  end
  wait_for('exit of the server', function()
    return #vim.lsp.get_clients() == 0
  end)
end

return editor
