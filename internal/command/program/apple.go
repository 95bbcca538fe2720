package program

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/command/shell"
)

// apple holds the tools of Swift, Xcode and macOS.
var apple = []entry{
	{names: "swift", class: Routine, single: true, values: "-e -I -L -F -swift-version", subs: []entry{
		{names: "build test format sdk", class: Routine, chdir: "--package-path", writes: "--scratch-path --build-path"},
		{names: "package", class: Routine, chdir: "--package-path", read: func(c *call) { c.depth++ }},
		{names: "run", class: Routine, ordered: true, values: "-c --configuration", chdir: "--package-path", read: readTask},
		{names: "package-registry", class: Irreversible, why: publishes},
		{names: "repl", class: Unknown, why: inlineCode},
	}, read: func(c *call) {
		if !shell.Listed("build test format sdk package run package-registry repl", c.operand(0)) {
			interpret(c, "-e", "-version --version -print-target-info")
		}
	}},
	{
		names: "xcodebuild", class: Routine, single: true, values: "-scheme -project -workspace -target -configuration -destination -sdk -testPlan",
		writes: "-derivedDataPath -resultBundlePath -archivePath -exportPath -clonedSourcePackagesDirPath", exact: true,
		risky:   "-exportArchive -exportNotarizedApp -allowProvisioningUpdates -allowProvisioningDeviceRegistration -runFirstLaunch -license -downloadPlatform -downloadAllPlatforms",
		because: "one of its options may reach a developer account or change the machine",
	},
	{names: "xcrun", class: Neutral, ordered: true, single: true, busy: true, values: "-sdk --sdk -toolchain --toolchain", read: func(c *call) {
		if !c.has("-f -find --find") {
			runsOperands(c)
		}
	}},
	{names: "simctl", class: Routine, why: "it works with a simulator", values: "--set", read: func(c *call) {
		switch c.namesTask(); {
		case shell.Listed("erase delete uninstall keychain", c.operand(0)) || c.operand(0) == "runtime" && c.operand(1) != "list":
			c.raise(Irreversible, "it may delete a simulator or its data")
		case c.operand(0) == "spawn" && !shell.Listed("log defaults", c.operand(2)):
			c.raise(Request, "it runs a program in a simulator, outside the sandbox")
		case c.operand(0) == "io" && len(c.operands) > 3:
			c.add(Write, c.operands[len(c.operands)-1])
		}
	}},
	{names: "devicectl", exact: true, read: func(c *call) { readsIf(c, c.anyOperand("list info"), "it works on a device") }},
	{names: "altool notarytool", class: Irreversible, why: "it talks to a developer account"},
	{names: "swiftlint swiftformat swift-format xcodegen xcbeautify xcpretty xcresulttool xccov xctest xctrace swiftgen sourcery periphery actool ibtool docc metal agvtool carthage", class: Routine, operands: Mention},
	{names: "tuist pod", class: Routine, read: func(c *call) {
		if readTask(c); c.anyOperand("trunk share") {
			c.raise(Irreversible, publishes)
		}
	}},
	{names: "plutil", single: true, values: "-convert -extract -insert -replace -remove -type -expect -e -string -bool -integer -json -xml", read: func(c *call) {
		files, output := c.operands, c.valuesOf("-o")
		if i := slices.IndexFunc(c.args, func(w shell.Word) bool { return w.Value == "-o" }); i >= 0 && i+1 < len(c.args) {
			output = c.args[i+1 : i+2]
			files = slices.DeleteFunc(slices.Clone(files), func(w shell.Word) bool { return w == output[0] })
		}
		raw := c.operand(0) == "raw"
		if c.has("-extract") && len(files) > 0 {
			files = files[1:]
		}
		if c.raise(Reader, ""); len(output) == 0 && !raw && c.has("-convert -extract -insert -replace -remove -create") {
			c.add(Modify, files...)
		} else {
			c.add(Read, files...)
			c.add(Write, output...)
		}
	}},
	{names: "plistbuddy", class: Reader, values: "-c", read: func(c *call) {
		commands := c.valuesOf("-c")
		if len(commands) == 0 || slices.ContainsFunc(commands, func(w shell.Word) bool { return !strings.HasPrefix(strings.ToLower(w.Value), "print") }) {
			c.add(Modify, c.operands...)
		} else {
			c.add(Read, c.operands...)
		}
	}},
	{names: "defaults", single: true, values: "-host", exact: true, read: func(c *call) {
		readsIf(c, shell.Listed("read read-type domains find help", c.operand(0)), "it changes the user's preferences")
	}},
	{names: "xcode-select", exact: true, read: func(c *call) { readsIf(c, c.has("-p -v --print-path"), "it changes the machine's developer tools") }},
	{names: "codesign", values: "-s --sign --entitlements", read: func(c *call) {
		if c.has("-s --sign --remove-signature") {
			c.add(Modify, c.operands...)
		} else {
			c.raise(Reader, "")
			c.add(List, c.operands...)
		}
	}},
	{names: "security", exact: true, read: func(c *call) {
		readsIf(c, shell.Listed("find-identity find-certificate list-keychains cms", c.operand(0)) && !c.has("-s -S"), "it works with the keychain")
	}},
	{names: "log", exact: true, read: func(c *call) {
		if shell.Listed("show stream stats", c.operand(0)) {
			c.raise(Routine, looksUp)
		} else {
			c.raise(Unknown, unknownVerb)
		}
	}},
	{names: "lipo", class: Routine, single: true, writes: "-output -o"},
	{names: "sips", class: Routine, values: "-g -s -z -Z", writes: "-o --out", operands: Mention},
	{names: "mdfind mdls system_profiler ioreg dwarfdump atos vtool assetutil", class: Routine, operands: Mention},
	{names: "open xdg-open osascript", class: Irreversible, why: "it has an application act outside the sandbox"},
}

// readsIf is for a program that only prints in one form, and otherwise changes what no journal keeps.
func readsIf(c *call, reads bool, otherwise string) {
	if reads {
		c.raise(Routine, looksUp)
	} else {
		c.raise(Irreversible, otherwise)
	}
}
