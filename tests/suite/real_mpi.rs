//! Compiles and runs programs with MPICH and Open MPI, under AddressSanitizer and `tests/strict_mpi.c`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::program::{Program, tests_folder};

const PATIENCE: Duration = Duration::from_secs(60);
/// Long enough for hundreds of generated programs on a busy machine.
const LONG_PATIENCE: Duration = Duration::from_secs(900);

fn run(command: &mut Command, folder: &Path, patience: Duration) -> Result<(), String> {
    let log = folder.join("log");
    let output = File::create(&log).unwrap();
    let mut child = command
        .current_dir(folder)
        .stdin(std::process::Stdio::null())
        .stdout(output.try_clone().unwrap())
        .stderr(output)
        .spawn()
        .unwrap();
    let status = child.wait_timeout(patience).unwrap();
    if status.is_none() {
        // Asked politely, mpiexec ends its ranks too.
        Command::new("kill").arg(child.id().to_string()).status().unwrap();
        child.wait().unwrap();
    }
    match status {
        Some(status) if status.success() => Ok(()),
        _ => Err(format!(
            "{command:?} gave {status:?}\n{}",
            String::from_utf8_lossy(&std::fs::read(log).unwrap())
        )),
    }
}

pub struct Library {
    /// As Debian ends the names of its commands.
    suffix: &'static str,
    /// Lets it run as root and on few cores, and keeps it to shared memory.
    environment: &'static [(&'static str, &'static str)],
    shim: OnceLock<PathBuf>,
}

pub static LIBRARIES: [Library; 2] = [
    Library {
        suffix: "mpich",
        environment: &[("UCX_TLS", "self,sm"), ("UCX_MEM_EVENTS", "no")],
        shim: OnceLock::new(),
    },
    Library {
        suffix: "openmpi",
        environment: &[
            ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
            ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
            ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
            ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
            ("OMPI_MCA_hwloc_base_binding_policy", "none"),
            ("OMPI_MCA_mpi_yield_when_idle", "1"),
            ("OMPI_MCA_pml", "ob1"),
            // Debian turns off the one component that can expose any memory without a network.
            ("OMPI_MCA_osc", "^ucx"),
            ("OMPI_MCA_btl", "self,vader"),
            ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
        ],
        shim: OnceLock::new(),
    },
];

/// Compiles a program and, if it is a whole one, runs it with 2 and with 3 ranks.
pub fn compile_and_run(program: &Program) -> Result<(), String> {
    LIBRARIES.iter().try_for_each(|library| library.check(program, Some(PATIENCE)))
}

pub fn compile(program: &Program) -> Result<(), String> {
    LIBRARIES.iter().try_for_each(|library| library.check(program, None))
}

impl Library {
    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(format!("{name}.{}", self.suffix));
        command.envs(self.environment.iter().copied());
        command
    }

    fn shim(&self) -> &Path {
        self.shim.get_or_init(|| {
            let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(self.suffix);
            std::fs::create_dir_all(&folder).unwrap();
            let source = tests_folder().join("strict_mpi.c");
            run(
                self.command("mpicc").args(["-c", "-fno-lto", "-fsanitize=address"]).arg(source),
                &folder,
                PATIENCE,
            )
            .unwrap();
            folder.join("strict_mpi.o")
        })
    }

    /// Open MPI 5 has dropped them.
    fn has_cxx_bindings(&self, folder: &Path) -> bool {
        std::fs::write(folder.join("probe.cpp"), "#include <mpi.h>\nMPI::Request request;\n").unwrap();
        run(self.command("mpicxx").args(["-fsyntax-only", "probe.cpp"]), folder, PATIENCE).is_ok()
    }

    /// Only compiles, unless it is told how long a run may take.
    pub fn check(&self, program: &Program, patience: Option<Duration>) -> Result<(), String> {
        let folder = tempfile::tempdir().unwrap();
        let text = program.text();
        if self.suffix == "openmpi" && text.contains("MPI::") && !self.has_cxx_bindings(folder.path()) {
            // Unlike `eprintln!`, this shows in a test that passes.
            let note =
                format!("Open MPI lacks the MPI:: bindings, so only MPICH checks {}\n", program.origin);
            std::io::stderr().write_all(note.as_bytes()).unwrap();
            return Ok(());
        }
        let is_whole = text.to_lowercase().replace("::", "_").contains("mpi_init");
        let Some(patience) = patience.filter(|_| is_whole) else {
            return run(self.compiler(program, folder.path()).arg("-fsyntax-only"), folder.path(), PATIENCE);
        };
        let executable = Executable { patience, ..self.build(program)? };
        [2, 3].into_iter().try_for_each(|ranks| executable.run(ranks, []))
    }

    /// Writes a program to a folder, and gives the command that compiles it there.
    fn compiler(&self, program: &Program, folder: &Path) -> Command {
        for (name, text) in &program.files {
            std::fs::write(folder.join(name), text).unwrap();
        }
        let sources: Vec<_> =
            program.files.iter().map(|(name, _)| name).filter(|name| !name.ends_with(".h")).collect();
        let (compiler, strictness) = match Path::new(sources[0]).extension().unwrap().to_str().unwrap() {
            "c" => ("mpicc", "-Werror=implicit-function-declaration"),
            "cpp" => ("mpicxx", "-Werror=return-type"),
            _ => ("mpif90", "-Werror=line-truncation"),
        };
        let mut command = self.command(compiler);
        command.arg(strictness).args(sources);
        command
    }

    pub fn build(&self, program: &Program) -> Result<Executable<'_>, String> {
        let folder = tempfile::tempdir().unwrap();
        let mut compile = self.compiler(program, folder.path());
        compile.args(["-g", "-fno-lto", "-fsanitize=address", "-rdynamic", "-o", "program"]);
        run(compile.arg(self.shim()), folder.path(), LONG_PATIENCE)?;
        Ok(Executable { library: self, folder, patience: LONG_PATIENCE })
    }
}

pub struct Executable<'a> {
    library: &'a Library,
    folder: tempfile::TempDir,
    patience: Duration,
}

impl Executable<'_> {
    pub fn run(&self, ranks: usize, arguments: impl IntoIterator<Item = usize>) -> Result<(), String> {
        let mut mpiexec = self.library.command("mpiexec");
        // MPI libraries leak on purpose, and the shim counts what matters.
        mpiexec.env("ASAN_OPTIONS", "detect_leaks=0:detect_stack_use_after_return=1");
        // Launchers that start together would race for one session folder.
        let folder = tempfile::tempdir().unwrap();
        mpiexec.env("TMPDIR", folder.path()).args(["-n", &ranks.to_string()]);
        mpiexec.arg(self.folder.path().join("program")).args(arguments.into_iter().map(|it| it.to_string()));
        run(&mut mpiexec, folder.path(), self.patience)
    }
}
