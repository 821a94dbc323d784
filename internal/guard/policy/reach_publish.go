package policy

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reeve/reeve/internal/sys/text"
)

const (
	publishes = "it publishes a package, an image or a release"
	withdraws = "it removes something that is published"
)

// publishingVerbs lists, between commas, the verbs with which a program
// publishes, in the notation of [afterVerb]. Those that withdraw start with "!".
func publishingVerbs(name string) string {
	switch name {
	case "npm":
		return "pu[blish],!unp[ublish]"
	case "pnpm":
		return "publish,recursive publish,!unpublish"
	case "yarn":
		return "publish,workspace * publish"
	case "bun", "deno", "jsr", "lerna", "changeset", "uv", "poetry", "hatch", "flit", "pdm", "rye":
		return "publish"
	case "vsce", "ovsx":
		return "publish,!unpublish"
	case "cargo":
		return "publish,workspaces publish,!yank"
	case "twine", "cabal":
		return "upload"
	case "maturin":
		return "publish,upload"
	case "gem":
		return "pu[sh],!y[ank]"
	case "dotnet":
		return "nuget push,!nuget delete"
	case "nuget":
		return "push,!delete"
	case "dart", "flutter":
		return "pub publish"
	case "mix":
		return "hex.publish"
	case "pod":
		return "trunk push,!trunk delete"
	case "docker", "podman", "nerdctl", "buildah":
		return "push,image push,manifest push,compose push"
	case "docker-compose", "podman-compose", "helm", "oras", "crane":
		return "push"
	case "gh", "glab":
		return "release create,release new,release upload,!release delete,!release delete-asset,!repo delete"
	}
	return ""
}

// runsTasks reports whether a program takes a list of tasks in place of one verb.
func runsTasks(name string) bool {
	switch name {
	case "mvn", "mvnw", "mvnd", "gradle", "gradlew", "sbt":
		return true
	}
	return false
}

// publishLosses lists what a package manager or a build tool does to a registry.
func publishLosses(name string, args []string) []string {
	if rehearses(name, args) {
		return nil
	}
	if runsTasks(name) && hasPublishingTask(name, args) || buildsAndPushes(name, args) {
		return []string{publishes}
	}
	for verb := range strings.SplitSeq(publishingVerbs(name), ",") {
		verb, removes := strings.CutPrefix(verb, "!")
		_, found := afterVerb(args, verb)
		switch {
		case found && removes:
			return []string{withdraws}
		case found:
			return []string{publishes}
		}
	}
	return nil
}

// rehearses reports whether an option makes the program change nothing.
func rehearses(name string, args []string) bool {
	harmless := "--dry-run --dry-run=true"
	switch name {
	case "cargo":
		harmless += " -n --undo"
	case "dart", "flutter":
		harmless += " -n"
	case "gradle", "gradlew":
		harmless += " -m"
	case "mvn", "mvnw", "mvnd", "yarn", "lerna", "changeset":
		harmless = "" // these have no dry run, and some would publish in spite of the option
	}
	dry := false
	for i, arg := range args {
		switch {
		case arg == "--":
			return dry
		case arg == "--help" || arg == "-h":
			return true
		case arg == "--no-dry-run" || arg == "--dry-run=false":
			dry = false
		case text.Among(arg, harmless):
			dry = i+1 == len(args) || args[i+1] != "false"
		}
	}
	return dry
}

func hasPublishingTask(name string, args []string) bool {
	const takeValues = "-f --file -pl --projects -P --activate-profiles -rf --resume-from " +
		"-x --exclude-task -p --project-dir --task --tests"
	maven := strings.HasPrefix(name, "mvn")
	for i, arg := range args {
		if strings.HasPrefix(arg, "-") || i > 0 && text.Among(args[i-1], takeValues) {
			continue
		}
		task := arg[strings.LastIndexAny(arg, ":/+")+1:] // without its plugin or subproject
		deploys := text.Among(task, "deploy deploy-file site-deploy publish") || text.Among(arg, "release:perform nexus-staging:release jib:build")
		if maven && deploys {
			return true
		}
		target, publishing := strings.CutPrefix(task, "publish")
		publishing = publishing && (target == "" || unicode.IsUpper(rune(target[0])))
		local := strings.Contains(target, "Local") || target == "M2"
		if !maven && (publishing && !local || text.Among(task, "uploadArchives jib")) {
			return true
		}
	}
	return false
}

// buildsAndPushes reports whether an image is built straight into a registry.
func buildsAndPushes(name string, args []string) bool {
	if name != "docker" {
		return false
	}
	builds := slices.ContainsFunc([]string{"build", "buildx", "image build", "compose build"}, func(verb string) bool {
		_, found := afterVerb(args, verb)
		return found
	})
	for i := 0; builds && i < len(args); i++ {
		output, isOutput := strings.CutPrefix(args[i], "--output=")
		isOutput = isOutput || i > 0 && text.Among(args[i-1], "-o --output")
		toRegistry := strings.Contains(output, "type=registry") || strings.Contains(output, "push=true")
		if text.Among(args[i], "--push --push=true") || isOutput && toRegistry {
			return true
		}
	}
	return false
}
