-- Drives the language server as a person in Neovim would. The set-up is the one that docs/editor.md shows.
dofile(vim.env.SETUP)
local code
vim.lsp.config("ctrdlint", { on_exit = function(status) code = status end })
vim.cmd("filetype on")

local function await(what, holds)
  if not vim.wait(30000, holds, 10) then
    error("no " .. what .. ": " .. vim.inspect(vim.tbl_map(function(each) return each.message end, vim.diagnostic.get())), 2)
  end
end

local function find(buffer, rule)
  return vim.iter(vim.diagnostic.get(buffer)):find(function(each) return each.code == rule end)
end

local function edit(file)
  vim.cmd.edit(file)
  await("server for " .. file, function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
  return vim.api.nvim_get_current_buf()
end

local function line(number) return vim.api.nvim_buf_get_lines(0, number - 1, number, true)[1] end

local function set(number, text) vim.api.nvim_buf_set_lines(0, number - 1, number, false, { text }) end

-- A drop-in that was never saved makes a line of another file count for nothing.
local first = edit("node/etc/containerd/conf.d/a.toml")
local second = edit("node/etc/containerd/conf.d/b.toml")
vim.api.nvim_buf_set_lines(0, 0, -1, true, { "version = 2", '[plugins."io.containerd.grpc.v1.cri"]', "enable_selinux = true" })
await("finding in the unsaved file", function() return find(second, "plugin-replaced") end)
await("hint in the other file", function() return find(first, "plugin-replaced") end)

-- Hover says so, and go-to-definition leads to the cause.
vim.api.nvim_set_current_buf(first)
vim.api.nvim_win_set_cursor(0, { 3, 2 })
vim.lsp.buf.hover()
await("hover", function() return vim.b[first].lsp_floating_preview end)
local shown = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.b[first].lsp_floating_preview), 0, -1, true), "\n")
assert(shown:find("pause container") and shown:find("plugin table replaced"), shown)
vim.lsp.buf.definition()
await("jump", function() return vim.api.nvim_get_current_buf() == second and vim.fn.line(".") == 2 end)

-- Completion offers the keys of 1.7.
set(3, "enable_")
vim.api.nvim_win_set_cursor(0, { 3, 6 })
local replies = vim.lsp.buf_request_sync(0, "textDocument/completion", vim.lsp.util.make_position_params(0, "utf-16"), 60000)
local labels = vim.tbl_map(function(item) return item.label end, select(2, next(replies)).result)
assert(vim.list_contains(labels, "enable_selinux") and not vim.list_contains(labels, "enable_criu"), vim.inspect(labels))
await("syntax error", function() return find(second, "invalid-toml") end)
vim.api.nvim_buf_set_lines(0, 0, -1, true, {})
await("clean files", function() return #vim.diagnostic.get() == 0 end)

-- Neovim counts bytes, so the mark lands on the key only if the server has counted UTF-16.
local root = edit("node/etc/containerd/config.toml")
set(3, 'debug = { format = "é😀", levl = "info" }')
await("finding after the emoji", function() return find(root, "unknown-key") end)
assert(line(3):sub(find(root, "unknown-key").col + 1):find("^levl"), vim.inspect(find(root, "unknown-key")))

-- A quick fix in a template.
local template = edit("roles/containerd/templates/config.toml.j2")
set(3, "oom_scor = {{ score }}")
await("finding in the template", function() return find(template, "unknown-key") end)
vim.api.nvim_win_set_cursor(0, { 3, 0 })
vim.lsp.buf.code_action({ apply = true })
await("fix", function() return line(3) == "oom_score = {{ score }}" and not find(template, "unknown-key") end)

-- A variable's value, and a script.
edit("roles/containerd/defaults/main.yml")
set(2, "score: high")
await("finding from the variable", function() return find(nil, "wrong-type") or find(nil, "invalid-toml") end)
local script = edit("install.sh")
set(4, "oom_scor = 1")
await("finding in the script", function() return find(script, "unknown-key") end)

vim.lsp.get_clients()[1]:stop()
await("exit", function() return code == 0 end)
print("all is well")
