package report

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *struct{}     `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// ReadJUnit reads one JUnit XML document. It counts the test cases, since writers disagree about the totals.
func ReadJUnit(document io.Reader) (Report, error) {
	var r Report
	var suite string
	decoder := xml.NewDecoder(document)
	for {
		token, err := decoder.Token()
		element, _ := token.(xml.StartElement)
		switch element.Name.Local {
		case "testsuites", "testsuite":
			r.Runners = []string{"JUnit XML"}
			for _, attribute := range element.Attr {
				if attribute.Name.Local == "name" {
					suite = attribute.Value
				}
			}
		case "testcase":
			var c junitCase
			err = decoder.DecodeElement(&c, &element)
			c.addTo(&r, suite)
		}
		switch {
		case errors.Is(err, io.EOF) && r.Known():
			return r.distinct(), nil
		case errors.Is(err, io.EOF):
			return Report{}, errors.New("not JUnit XML: it has no testsuite element")
		case err != nil:
			return Report{}, fmt.Errorf("reading JUnit XML: %w", err)
		}
	}
}

func (c junitCase) addTo(r *Report, suite string) {
	test := Test{Name: c.Class + "::" + c.Name}
	if c.Class == c.Name || c.Class == "" {
		// jest-junit repeats the title as the class.
		test.Name = suite + " > " + strings.TrimSpace(c.Name)
	}
	switch {
	case c.Error != nil && c.Error.Message == "collection failure":
		r.Unloaded = append(r.Unloaded, c.Name)
		return
	case c.Failure != nil && c.Name == "TestMain" && strings.HasSuffix(c.Failure.Text, " failed]\n"):
		// This is gotestsum's stand-in for a package that did not build.
		r.Unloaded = append(r.Unloaded, suite)
		return
	case strings.HasPrefix(c.Class, "Test suite failed to run"):
		r.Unloaded = append(r.Unloaded, c.Name)
		return
	case c.Failure != nil || c.Error != nil:
		test.Outcome = Failed
	case c.Skipped != nil:
		test.Outcome = Skipped
	}
	r.count(test.Outcome, 1)
	r.Tests = append(r.Tests, test)
}
