-- Equations become MathML as the site is built, so a browser needs no script or network for them.
-- Pandoc drops \tag, so an equation's number is taken out here and set beside it.

local function as_html(inlines)
  return pandoc.write(pandoc.Pandoc(pandoc.Plain(inlines)), "html", { html_math_method = "mathml" })
end

-- The TeX without its \tag, and the tag as HTML: "" if there is none.
local function split_tag(tex)
  local star, braced = tex:match("\\tag(%*?)%s*(%b{})")
  if not braced then
    return tex, ""
  end
  local words = pandoc.read(braced:sub(2, -2):gsub("\\text%s*{", "{"), "latex").blocks
  local number = as_html(pandoc.utils.blocks_to_inlines(words))
  return tex:gsub("\\tag%*?%s*%b{}", "", 1), star == "" and "(" .. number .. ")" or number
end

function Math(equation)
  if not quarto.doc.is_format("html") or equation.mathtype ~= "DisplayMath" then
    return nil
  end
  local tex, number = split_tag(equation.text)
  if tex:match("\\tag") then
    quarto.log.warning("Only the first \\tag of a display is shown: " .. equation.text)
  end
  return pandoc.Span({
    pandoc.Span(pandoc.Math("DisplayMath", tex), { class = "formula" }),
    pandoc.Span(pandoc.RawInline("html", number), { class = "number" }),
  }, { class = "equation" })
end
