project:
  type: website

filters: [results.lua]

format:
  html:
    theme: cosmo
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
