//go:build toolchains

package integration

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func rustHost() string {
	return map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] + "-unknown-linux-gnu"
}

// useRustup sets up the stable toolchain and rustup's proxies.
func (d desk) useRustup() {
	stable := "stable-" + rustHost()
	d.put(".rustup/toolchains/"+stable, condaSDKs, "bin/cargo", "bin/rustc", "bin/rustdoc", "lib/rustlib", "lib/*.so*")
	d.Write(d.Home+"/.rustup/settings.toml", "version = '12'\nprofile = 'minimal'\ndefault_toolchain = '"+stable+"'\n[overrides]\n")
	for _, folder := range []string{"downloads", "tmp", "update-hashes"} {
		d.Mkdir(d.Home + "/.rustup/" + folder)
	}
	bin := d.put(".cargo/bin", sdks, "rustup")
	for _, proxy := range []string{"cargo", "rustc", "rustdoc"} {
		d.Symlink("rustup", bin+"/"+proxy)
	}
	d.prepend(bin)
}

func TestHeavyHomeRustup(t *testing.T) {
	d := newDesk(t)
	d.useRustup()
	d.Write(d.Home+"/.cargo/config.toml", "[net]\noffline = true\n[env]\nANSWER = '42'\n")
	d.Write(d.Home+"/.cargo/credentials.toml", "[registry]\ntoken = '"+registryToken+"'\n")
	const manifest = "[package]\nname = 'app'\nedition = '2021'\n"
	d.Write("Cargo.toml", manifest)
	d.Write("build.rs", "fn main() {}\n")
	d.Write("src/main.rs", "fn main() {}\n#[test]\nfn reads_settings() { assert_eq!(env!(\"ANSWER\"), \"42\") }\n")
	d.commit("target")
	d.works("cargo build && cargo test", 0).Shows("1 passed")

	d.Write("../near/Cargo.toml", "[package]\nname = 'near'\nedition = '2021'\n")
	d.Write("../near/src/lib.rs", "pub const ANSWER: u8 = 42;\n")
	d.Write("Cargo.toml", manifest+"[dependencies]\nnear = { path = '../near' }\n")
	d.Write("src/main.rs", "fn main() {}\n#[test]\nfn uses_neighbour() { assert_eq!(near::ANSWER, 42) }\n")
	d.works("cargo test", 1).Shows("uses_neighbour ... ok")
	d.staysPrivate()
}

func TestHeavyHomeGo(t *testing.T) {
	d := newDesk(t)
	goroot, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	d.must(err)
	d.prepend(d.put("sdk/go1", strings.TrimSpace(string(goroot)), "bin", "pkg", "src", "lib", "go.env", "VERSION")+"/bin", d.Home+"/go/bin")
	d.Bare("go env -w GOPROXY=off GOFLAGS=-tags=mine CGO_ENABLED=0").OK()
	d.Write("go.mod", "module example.com/app\ngo 1.22\n")
	d.Write("main.go", "package main\nfunc main() {}\n")
	d.Write("main_test.go", "//go:build mine\npackage main\nimport \"testing\"\nfunc TestMine(t *testing.T) { main() }\n")
	d.commit("app")
	d.works("go build && go test -v -vet=off", 0).Shows("PASS: TestMine")

	d.Write("../near/go.mod", "module example.com/near\ngo 1.22\n")
	d.Write("../near/answer/answer.go", "package answer\nconst Answer = 42\n")
	d.Write("../go.work", "go 1.22\nuse ./app\nuse ./near\n")
	d.Write("main.go", "package main\nimport \"example.com/near/answer\"\nfunc main() { println(answer.Answer) }\n")
	d.works("go test -v -vet=off", 1).Shows("42", "PASS: TestMine")
	d.staysPrivate()
}

func (d desk) putPython(folder string) string {
	return d.put(folder, condaSDKs, "bin/python*", "lib/python3.12", "lib/*.so*")
}

func uvPlatform() string { return "linux-" + strings.Split(rustHost(), "-")[0] + "-gnu" }

// useUV sets up uv with one Python that it manages.
func (d desk) useUV() (python string) {
	d.prepend(d.put(".local", condaSDKs, "bin/uv") + "/bin")
	d.Write(d.Home+"/.config/uv/uv.toml", "python-preference = 'only-managed'\nno-index = true\n")
	records, _ := filepath.Glob(condaSDKs + "/conda-meta/python-3.12.*")
	if records == nil {
		unavailable(d.tb, "Python 3.12")
	}
	version := strings.Split(filepath.Base(records[0]), "-")[1]
	return d.putPython(".local/share/uv/python/cpython-" + version + "-" + uvPlatform())
}

// uvProject is built by uv itself, which needs no index for that.
func uvProject(name, more string) string {
	return "[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n[project]\nname = '" + name +
		"'\nversion = '1'\nrequires-python = '>=3.12'\n" + more
}

const pythonTest = `import sys, unittest, app
class Test(unittest.TestCase):
    def test_answer(self):
        print(sys.base_prefix)
        self.assertEqual(app.ANSWER, 42)
`

func TestHeavyHomeUV(t *testing.T) {
	d := newDesk(t)
	python := d.useUV()
	d.Write("pyproject.toml", uvProject("app", ""))
	d.Write("src/app/__init__.py", "ANSWER = 42\n")
	d.Write("test_app.py", pythonTest)
	d.commit(".venv", "dist", "__pycache__")
	d.works("uv sync && uv build && uv run python -m unittest", 0).Shows(python).Says("Ran 1 test")
	d.works(". .venv/bin/activate && python -m unittest", 0).Shows(python)

	d.Write("../near/pyproject.toml", uvProject("near", ""))
	d.Write("../near/src/near/__init__.py", "ANSWER = 42\n")
	d.Write("pyproject.toml", uvProject("app", "dependencies = ['near']\n[tool.uv.sources]\nnear = { path = '../near', editable = true }\n"))
	d.Write("src/app/__init__.py", "from near import ANSWER\n")
	d.works("uv run python -m unittest", 1).Says("Ran 1 test")
	d.staysPrivate()
}

func TestHeavyHomeCondaEnvironment(t *testing.T) {
	d := newDesk(t)
	env := d.putPython("miniforge3/envs/work")
	d.Env = append(d.Env, "CONDA_PREFIX="+env, "CONDA_DEFAULT_ENV=work")
	d.prepend(env + "/bin")
	d.Write("app.py", "ANSWER = 42\n")
	d.Write("test_app.py", pythonTest)
	d.commit(".pytest_cache", "__pycache__")
	d.works("python -m pytest -s", 0).Shows(env, "1 passed")
	d.staysPrivate()
}

// debianJars is Debian's Maven repository.
const debianJars = "/usr/share/maven-repo"

// useCandidate sets up a tool as SDKMAN does, from the folder that matches a pattern.
func (d desk) useCandidate(name, pattern string) {
	from, _ := filepath.Glob(condaSDKs + "/" + pattern)
	if from == nil {
		unavailable(d.tb, name)
	}
	folder := ".sdkman/candidates/" + name
	d.put(folder+"/1.0", from[0], "*")
	current := d.Symlink("1.0", d.Home+"/"+folder+"/current")
	d.Setenv("SDKMAN_DIR", d.Home+"/.sdkman")
	d.Setenv(strings.ToUpper(name)+"_HOME", current)
	d.prepend(current + "/bin")
}

// useJava sets up a JDK and a project's sources. It returns the address of a
// repository that wants the password registryToken.
func (d desk) useJava() (repository string) {
	d.useCandidate("java", "lib/jvm")
	d.put(".sdkman/candidates/java/1.0", condaSDKs, "lib/libz.so*")
	// Java does not go by $HOME.
	d.Setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -Duser.home="+d.Home)
	d.Write("src/main/java/App.java", "class App { static int answer() { return 42; } }\n")
	d.Write("src/test/java/AppTest.java", `public class AppTest { @org.junit.Test public void answers() {
  System.out.println(System.getProperty("java.home"));
  org.junit.Assert.assertEquals(42, App.answer());
} }
`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != registryToken {
			w.Header().Set("WWW-Authenticate", `Basic realm="jars"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.FileServer(http.Dir(debianJars)).ServeHTTP(w, r)
	}))
	d.tb.Cleanup(server.Close)
	return server.URL
}

func TestHeavyHomeMaven(t *testing.T) {
	d := newDesk(t)
	repository := d.useJava()
	d.useCandidate("maven", "opt/maven")
	d.Write(d.Home+"/.m2/settings.xml", `<settings>
  <mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>`+repository+`</url></mirror></mirrors>
  <servers><server><id>corp</id><username>me</username><password>`+registryToken+`</password></server></servers>
</settings>
`)
	var plugins string
	for _, name := range []string{"resources", "compiler", "surefire", "jar"} {
		name = "maven-" + name + "-plugin"
		versions, _ := filepath.Glob(debianJars + "/org/apache/maven/plugins/" + name + "/[0-9]*.*.*")
		if versions == nil {
			unavailable(t, name)
		}
		plugins += "<plugin><artifactId>" + name + "</artifactId><version>" + filepath.Base(versions[0]) + "</version></plugin>"
	}
	d.Write("pom.xml", `<project><modelVersion>4.0.0</modelVersion><groupId>com.example</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>`+plugins+`</plugins></build></project>`)
	d.commit("target")
	d.works("mvn -B package && ls target", 0).Shows("Tests run: 1, Failures: 0", d.Home+"/.sdkman", "app-1.jar")
	d.staysPrivate()
}

func TestHeavyHomeGradle(t *testing.T) {
	d := newDesk(t)
	repository := d.useJava()
	d.useCandidate("gradle", "share/gradle-*")
	d.Write(d.Home+"/.gradle/gradle.properties", "corpRepoUrl="+repository+"\ncorpUsername=me\ncorpPassword="+registryToken+"\n")
	d.Write("settings.gradle", "rootProject.name = 'app'\n")
	d.Write("build.gradle", `plugins { id 'java' }
repositories { maven { name = 'corp'; url = corpRepoUrl; allowInsecureProtocol = true; credentials(PasswordCredentials) } }
dependencies { testImplementation 'junit:junit:4.x' }
test { testLogging { showStandardStreams = true; events 'passed' } }
`)
	d.commit("build", ".gradle")
	d.works("gradle build", 0).Shows("answers PASSED", d.Home+"/.sdkman")
	d.works("gradle test", 0).Shows("UP-TO-DATE")
	d.staysPrivate()
}

// The project is one member of a repository's workspace, which builds at its top.
func TestHeavyHomeCargoWorkspaceAbove(t *testing.T) {
	d := newDeskAt(t, "code/mono")
	d.useRustup()
	d.Write("Cargo.toml", "[workspace]\nresolver = '2'\nmembers = ['crates/*']\n")
	d.Write("crates/near/Cargo.toml", "[package]\nname = 'near'\nedition = '2021'\n")
	d.Write("crates/near/src/lib.rs", "pub const ANSWER: u8 = 42;\n")
	d.Write("crates/app/Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nnear = { path = '../near' }\n")
	d.Write("crates/app/src/main.rs", "fn main() {}\n#[test]\nfn uses_member() { assert_eq!(near::ANSWER, 42) }\n")
	d.commit("target")
	d.Dir = d.Path("crates/app")
	d.works("cargo test --offline", 0).Shows("uses_member ... ok")
}
