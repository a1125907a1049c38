-- On the site, a paragraph that only links to a table or a picture in figures/ shows it in place.
function Para(paragraph)
  local link = #paragraph.content == 1 and paragraph.content[1]
  if not (link and link.t == "Link" and link.target:match("^%.%./%.%./figures/")) then
    return nil
  end
  local content = assert(io.open(link.target, "rb")):read("a")
  if link.target:match("%.png$") then
    return pandoc.Plain(pandoc.Image(link.content, "data:image/png;base64," .. quarto.base64.encode(content)))
  end
  return pandoc.Div(pandoc.read(content, "gfm").blocks, { class = "results" })
end
