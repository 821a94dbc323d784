package policy

func (s *Scope) line(line, _ string) []Decision {
	return []Decision{s.other(Bash, line)}
}
