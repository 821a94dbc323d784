package filesys

import "net/url"

// URI returns the file: address of an absolute path.
func URI(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// FromURI returns the path in a file: address, or "" if the text is no such address.
func FromURI(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" {
		return u.Path
	}
	return ""
}
