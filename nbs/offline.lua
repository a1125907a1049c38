-- For any HTML output, such as a table, Quarto loads RequireJS and jQuery from another host, in case
-- it is a widget. None here is, so those scripts are taken out of the page's head.
function Meta(meta)
  for at, blocks in ipairs(meta["header-includes"] or {}) do
    meta["header-includes"][at] = pandoc.Blocks(blocks):walk({
      RawBlock = function(raw)
        raw.text = raw.text:gsub('<script src="https://.-</script>', "")
        raw.text = raw.text:gsub("<script[^>]*>define%('jquery'.-</script>", "")
        return raw
      end,
    })
  end
  return meta
end
