version: "2"
run:
  tests: true
linters:
  default: none
  enable: [bodyclose, errcheck, errorlint, govet, importas, ineffassign, staticcheck, unused]
  settings:
    importas:
      alias:
        - pkg: github.com/envoyproxy/go-control-plane/envoy/(?:config|service)/([a-z]+)/v3
          alias: ${1}v3
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 1
      shorten-comments: true
      reformat-tags: false
      chain-split-dots: false
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
