//go:build unix

package daemon

import (
	"cmp"
	"os"

	"github.com/guardrun/guardrun/internal/base/home"
)

// moveDotnetHome gives dotnet a home in the sandbox's folder, for it writes marker
// files right beside its installed tools. NuGet follows that home, so it is led
// back to the person's packages and feeds.
func (s site) moveDotnetHome(env []string) []string {
	e := variables(env)
	nuget := cmp.Or(e.get("DOTNET_CLI_HOME"), home.Dir()) + "/.nuget"
	if _, err := os.Lstat(nuget + "/NuGet/NuGet.Config"); err == nil {
		link := s.dir + "/.nuget"
		if target, _ := os.Readlink(link); target != nuget {
			_ = os.Rename(link, link+".old") // NuGet's own, from when the person had no settings
			_ = os.Symlink(nuget, link)
		}
	}
	e.set("DOTNET_CLI_HOME", s.dir)
	e.offer("NUGET_PACKAGES", home.Dir()+"/.nuget/packages")
	// Each new home would be greeted, and get a certificate.
	e.offer("DOTNET_NOLOGO", "1")
	e.offer("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false")
	return e
}
