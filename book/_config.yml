title: ocq
author: the ocq maintainers
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_build, "**.ipynb_checkpoints"]

execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.autosummary
    - sphinx.ext.napoleon
  config:
    autosummary_generate: true
    autodoc_typehints: none
    default_role: code
    napoleon_use_ivar: true
    napoleon_use_rtype: false
    templates_path: [_templates]
    suppress_warnings: [etoc.toctree]
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
      show_navbar_depth: 1
