-- Read by :checkhealth mpi_lsp.
local health = {}

local function check_program(cmd)
  if type(cmd) ~= 'table' then
    return vim.health.info('The server is started by a function, so it cannot be tried from here')
  end
  local advice = 'Put mpi-lsp on PATH, or give its path. See |mpi-lsp-setup|.'
  if vim.fn.executable(cmd[1]) == 0 then
    return vim.health.error(('There is no program called %s'):format(cmd[1]), advice)
  end
  local program = vim.fn.exepath(cmd[1])
  local result = vim.system(vim.list_extend({ unpack(cmd) }, { '--version' }), { text = true }):wait(10000)
  local version = (result.stdout or ''):match('mpi%-lsp %S+')
  if version then
    vim.health.ok(('%s is at %s'):format(version, program))
  else
    vim.health.error(vim.trim(('%s does not run as mpi-lsp\n%s'):format(program, result.stderr or '')), advice)
  end
end

local function check_clients()
  if not vim.lsp.is_enabled('mpi_lsp') then
    return vim.health.warn('The server is not enabled', "Add vim.lsp.enable('mpi_lsp') to init.lua.")
  end
  local clients = vim.lsp.get_clients({ name = 'mpi_lsp' })
  if #clients == 0 then
    vim.health.info('No server is running. One starts when a C, C++ or Fortran file is opened.')
  end
  for _, client in ipairs(clients) do
    vim.health.ok('A server is running for ' .. (client.root_dir or 'files outside a project'))
  end
end

function health.check()
  vim.health.start('mpi-lsp')
  if vim.fn.has('nvim-0.12') == 0 then
    return vim.health.warn('This plugin is tested only on Neovim 0.12', 'Upgrade Neovim.')
  end
  check_program(vim.lsp.config.mpi_lsp.cmd)
  check_clients()
  vim.health.info('The log is ' .. vim.lsp.log.get_filename())
end

return health
