module github.com/reeve/reeve/internal/provider/catalog/generate

go 1.26.8

require charm.land/catwalk v0.52.1

require github.com/charmbracelet/x/etag v0.2.0 // indirect
