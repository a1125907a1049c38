project:
  type: website

filters: [results.lua, folds.lua, equations.lua, offline.lua]

format:
  html:
    # Bootstrap's own theme uses the reader's fonts, so no page loads anything from another host.
    theme: default
    html-math-method: mathml
    css: styles.css
    toc: true
    tbl-colwidths: false
    grid:
      body-width: 950px

website:
  page-navigation: true
  sidebar:
    style: docked
    search: true
    collapse-level: 1

metadata-files: [nbdev.yml, sidebar.yml]
