-- A cell that is folded in Jupyter (imports, set-up, long checks) is folded on the site too, and
-- neighbours share one fold. The README leaves them out.

-- Quarto keeps a cell's metadata as JSON, in attributes that it names itself.
local function is_folded(block)
  for _, value in pairs(block.t == "Div" and block.attributes or {}) do
    if value:match('"source_hidden":%s*true') then
      return true
    end
  end
  return false
end

-- A cell's code, and apart from it the rest: its outputs, which stay in view.
local function split(cell)
  local code = pandoc.Blocks({})
  local rest = cell:walk({
    CodeBlock = function(block)
      if block.classes:includes("cell-code") then
        code:insert(block)
        return {}
      end
    end,
  })
  return code, rest
end

local function title_of(code)
  local text = table.concat(code:map(function(block) return "\n" .. block.text end))
  if text:match("assert") or text:match("%stest_%a+%(") then
    return "Checks"
  end
  for word in text:gmatch("\n([%a_][%w_]*)") do
    if word ~= "import" and word ~= "from" and word ~= "if" then
      return "Set-up"
    end
  end
  return "Imports"
end

local function fold(code)
  if #code == 0 or not quarto.doc.is_format("html") then
    return {}
  end
  local opening = '<details class="folded"><summary>' .. title_of(code) .. "</summary>"
  return { pandoc.RawBlock("html", opening), pandoc.Div(code), pandoc.RawBlock("html", "</details>") }
end

function Pandoc(page)
  local blocks = pandoc.Blocks({})
  local waiting = pandoc.Blocks({})
  for _, block in ipairs(page.blocks) do
    local shown = block
    if is_folded(block) then
      local code, rest = split(block)
      waiting:extend(code:filter(function(part) return part.text:match("%S") end))
      shown = #rest.content > 0 and quarto.doc.is_format("html") and rest
    end
    if shown then
      blocks:extend(fold(waiting))
      blocks:insert(shown)
      waiting = pandoc.Blocks({})
    end
  end
  page.blocks = blocks:extend(fold(waiting))
  return page
end
