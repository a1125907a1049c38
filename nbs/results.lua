-- On the site, a paragraph that only links to a table or a picture in figures/ shows it in place.

-- A narrow cell may break between words, but not within "icews14-n" or "[41.2, 43.0]".
local function unbroken(word)
  if word.text:match("^%[%-?[%d.]+,") then
    return pandoc.Span(word, { class = "interval text-nowrap" })
  elseif word.text:match("%-") then
    return pandoc.Span(word, { class = "text-nowrap" })
  end
end

local function results(markdown)
  local joined = markdown:gsub("(%[%-?[%d.]+,) ", "%1\u{a0}")
  local blocks = pandoc.read(joined, "gfm").blocks
  return pandoc.Div(blocks:walk({ Str = unbroken }), { class = "results" })
end

function Para(paragraph)
  local link = #paragraph.content == 1 and paragraph.content[1]
  if not (link and link.t == "Link" and link.target:match("^%.%./%.%./figures/")) then
    return nil
  end
  local content = assert(io.open(link.target, "rb")):read("a")
  if link.target:match("%.png$") then
    return pandoc.Plain(pandoc.Image(link.content, "data:image/png;base64," .. quarto.base64.encode(content)))
  end
  return results(content)
end
