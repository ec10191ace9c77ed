vim.bo.commentstring = "-- %s"
vim.bo.comments = "s1fl:{-,mb:-,ex:-},:--"
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
vim.bo.softtabstop = 2
vim.bo.omnifunc = "v:lua.vim.lsp.omnifunc"

-- One server serves every project, since it finds each file's own.
local config = { name = "cinch", cmd = { "cinch", "lsp" } }

if vim.fn.executable("cinch") == 0 then
  return
elseif vim.lsp.start then
  vim.lsp.start(config, {
    reuse_client = function(client)
      return client.name == config.name
    end,
  })
else
  -- Before Neovim 0.8.
  if not (vim.g.cinch_client and vim.lsp.get_client_by_id(vim.g.cinch_client)) then
    vim.g.cinch_client = vim.lsp.start_client(config)
  end
  vim.lsp.buf_attach_client(0, vim.g.cinch_client)
end
