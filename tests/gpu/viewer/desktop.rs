//! A virtual X display with the viewer on it. Keys go in through xdotool, and pixels come from the display's memory.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::RgbImage;

const PATIENCE: Duration = Duration::from_secs(45);

/// A process that does not outlive a failed test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Desktop {
    viewer: Process,
    _server: Process,
    display: String,
    folder: PathBuf,
    window: String,
    size: [u32; 2],
}

impl Desktop {
    /// Starts `vklab view` with validation in `folder`, on a screen with `scale` pixels a point.
    pub fn open(folder: &Path, scale: u32, arguments: &[&str]) -> Self {
        let mut server = Command::new("Xvfb");
        server
            .args("-displayfd 1 -nolisten tcp -noreset -screen 0 1000x700x24 -fbdir".split(' '))
            .arg(folder);
        let mut server = Process(
            server
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .expect("`scripts/setup --tests` installs Xvfb"),
        );
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let display = format!(":{number}");

        let mut viewer = Command::new(env!("CARGO_BIN_EXE_vklab"));
        viewer.current_dir(folder).args(["view", "--validate"]).args(arguments);
        viewer.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", scale.to_string());
        viewer.env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        let log = File::create(folder.join("log")).unwrap();
        let viewer = Process(viewer.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());

        let (folder, window) = (folder.to_owned(), String::new());
        let mut desktop = Self { viewer, _server: server, display, folder, window, size: [0, 0] };
        let find = |desktop: &Self| desktop.xdotool("search --onlyvisible --name vklab");
        desktop.wait_for("a window", |desktop| !find(desktop).is_empty());
        desktop.window = find(&desktop);
        desktop.xdotool("windowmove WINDOW 0 0 windowfocus --sync WINDOW mousemove 999 699");
        desktop.resize(640, 400);
        desktop
    }

    pub fn xdotool(&self, words: &str) -> String {
        let mut command = Command::new("xdotool");
        command.env("DISPLAY", &self.display).args(words.replace("WINDOW", &self.window).split(' '));
        let output = command.output().expect("`scripts/setup --tests` installs xdotool");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn press(&self, keys: &str) {
        self.xdotool(&format!("key {keys}"));
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        self.xdotool(&format!("windowsize WINDOW {width} {height}"));
        self.size = [width, height];
    }

    /// What the viewer has printed.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.join("log")).unwrap()
    }

    /// The window as the display has it. The file is an X Window Dump that ends in blue, green, red and a spare.
    pub fn screenshot(&self) -> RgbImage {
        let dump = fs::read(self.folder.join("Xvfb_screen0")).unwrap();
        let pixels = dump[dump.len() - 4 * 1000 * 700..].as_chunks::<4>().0;
        RgbImage::from_fn(self.size[0], self.size[1], |x, y| {
            let [blue, green, red, _] = pixels[(y * 1000 + x) as usize];
            [red, green, blue].into()
        })
    }

    #[track_caller]
    pub fn wait_for(&mut self, what: &str, is_there: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_there(self) {
            if start.elapsed() > PATIENCE || self.viewer.0.try_wait().unwrap().is_some() {
                let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{what}.png"));
                let _ = self.screenshot().save(&file);
                panic!("never saw {what}: see {}\n{}", file.display(), self.log());
            }
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    #[track_caller]
    pub fn wait_to_see(&mut self, what: &str, is_there: impl Fn(&RgbImage) -> bool) {
        self.wait_for(what, |desktop| is_there(&desktop.screenshot()));
    }

    /// Waits until the viewer says that it has saved `file`.
    #[track_caller]
    pub fn saved(&mut self, file: &str) -> PathBuf {
        self.wait_for("a saved file", |desktop| desktop.log().contains(file));
        self.folder.join(file)
    }

    /// Status 0 also means that validation had nothing to say, up to the device's end.
    pub fn quit(mut self) {
        self.press("ctrl+q");
        let start = Instant::now();
        while self.viewer.0.try_wait().unwrap().is_none() && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(30));
        }
        assert_eq!(
            self.viewer.0.try_wait().unwrap().and_then(|status| status.code()),
            Some(0),
            "{}",
            self.log()
        );
    }
}
