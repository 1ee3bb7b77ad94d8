title: ocq
author: the ocq maintainers
copyright: "2027"
exclude_patterns: [_build, _templates, "**.ipynb_checkpoints"]

execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.autosummary
    - sphinx.ext.napoleon
  local_extensions:
    api_links: _ext
    printouts: _ext
    search_phrases: _ext
  config:
    autosummary_generate: true
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    copybutton_exclude: .linenos, .gp, .go  # line numbers, prompts and output
    default_role: code
    myst_heading_anchors: 3
    myst_heading_slug_func: anchors.anchor  # in _ext
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_rtype: false
    nb_merge_streams: true
    smartquotes_action: D  # dashes only: a quoted option must survive being pasted into code
    templates_path: [_templates]
    suppress_warnings: [etoc.toctree]
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
      show_navbar_depth: 1
