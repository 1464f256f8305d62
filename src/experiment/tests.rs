use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::*;
use crate::scene::{PathKind, Stage};
use crate::study::{AssetPath, Setup, Study, Technique};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Toy {
    #[schemars(range(min = 1, max = 1_000_000))]
    count: Option<u32>,
    file: Option<AssetPath>,
    seed: u32,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Switches {
    cull: bool,
    level: u8,
}

impl Study for Toy {
    const NAME: &'static str = "toy";
    const ALTERNATIVES: &'static [&'static str] = &["count", "file"];
    type Scene = Self;
    type Switches = Switches;

    fn load(_: &Self, _: &Setup<'_>) -> Result<Self> {
        unreachable!("parsing loads nothing")
    }

    fn stage(&self) -> Stage {
        unreachable!("parsing loads nothing")
    }

    fn prepare(self: Rc<Self>, _: &Switches, _: &Setup<'_>) -> Result<Box<dyn Technique>> {
        unreachable!("parsing loads nothing")
    }
}

const FILE: &str = r#"title = "Toy"
study = "toy"
baseline = "plain"

[technique]
level = 2

[variant.fast]
cull = true

[variant.plain]

[variant."v1.5"]
like = "fast"
level = 3

[sweep]
"scene.count" = [10, 20, 30]
"camera.path" = ["walk", "fly"]

[quick]
"scene.count" = [1, 2]
"measure.rounds" = 2
"#;

fn open_with(text: &str, overrides: &Overrides) -> Result<Experiment> {
    Experiment::new(Source::text("toy", text), &Registry::default().with::<Toy>(), overrides)
}

fn open(text: &str, set: &[&str]) -> Result<Experiment> {
    open_with(
        text,
        &Overrides { set: set.iter().map(|pair| (*pair).into()).collect(), ..Overrides::default() },
    )
}

fn labels(experiment: &Experiment) -> Vec<String> {
    (0..experiment.case_count()).map(|index| experiment.case(index).unwrap().label()).collect()
}

fn whole(experiment: &Experiment) -> Table {
    experiment.resolved(|_, path| path.display().to_string())
}

#[track_caller]
fn refuses(text: &str, set: &[&str], words: &[&str]) {
    let message = open(text, set).err().expect("it was accepted").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_sweep_has_a_case_for_each_combination() {
    let experiment = open(FILE, &[]).unwrap();
    let case = experiment.case(3).unwrap();
    assert_eq!((experiment.case_count(), case.label().as_str()), (6, "scene.count = 20, camera.path = fly"));
    assert_eq!((case.scene["count"].as_integer(), case.camera.path), (Some(20), PathKind::Fly));
}

#[test]
fn a_variant_is_its_own_keys_over_what_it_is_like_over_the_technique() {
    let case =
        open(FILE, &["variant.v1.5.defines.A=1", "technique.defines={ B = 2 }"]).unwrap().case(0).unwrap();
    let switches = |name| case.variant(name).unwrap().switches.to_string();
    assert_eq!(
        ["plain", "fast", "v1.5"].map(switches),
        ["cull = false\nlevel = 2\n", "cull = true\nlevel = 2\n", "cull = true\nlevel = 3\n"]
    );
    assert_eq!(case.variant("v1.5").unwrap().shaders.defines.names().collect::<Vec<_>>(), ["A", "B"]);
}

#[test]
fn the_baseline_comes_first_and_only_keeps_it() {
    assert_eq!(open(FILE, &[]).unwrap().chosen, ["plain", "fast", "v1.5"]);
    let only = Overrides { only: vec!["V1.5".into(), "control".into()], ..Overrides::default() };
    assert_eq!(open_with(FILE, &only).unwrap().chosen, ["plain", "v1.5"]);
}

#[test]
fn set_replaces_an_axis_with_a_value_or_another_axis() {
    let set = |pairs: &[&str]| labels(&open(FILE, pairs).unwrap());
    assert_eq!(
        set(&["scene.count=1e6", "camera.path=orbit"]),
        ["scene.count = 1000000, camera.path = orbit"]
    );
    assert_eq!(set(&["scene.count=5", "camera.path=[fly,orbit]"])[1], "scene.count = 5, camera.path = orbit");
    assert_eq!(set(&["measure.size=[64,32]"]).len(), 6);
    assert_eq!(set(&["measure.size=[[64,32],[8,8]]"]).len(), 12);
}

#[test]
fn set_applies_on_top_of_quick() {
    let overrides = Overrides { quick: true, set: vec!["camera.path=fly".into()], only: Vec::new() };
    let experiment = open_with(FILE, &overrides).unwrap();
    assert_eq!((experiment.case_count(), experiment.case(0).unwrap().measure.rounds), (2, Some(2)));
}

#[test]
fn one_source_of_a_scene_replaces_the_others() {
    let case = open(FILE, &["scene.file=2027"]).unwrap().case(0).unwrap();
    assert_eq!(
        (case.scene.get("count"), case.scene["file"].as_str(), case.label().as_str()),
        (None, Some("2027"), "camera.path = walk")
    );
    refuses(&format!("{FILE}[scene]\nfile = 'a'"), &[], &["not both", "toy.toml:25"]);
}

#[test]
fn swept_paths_are_labelled_by_what_tells_them_apart() {
    let experiment =
        open(FILE, &["camera.path=fly", "scene.file=['/home/x/oak/a.gltf', '/home/x/fir/a.gltf']"]).unwrap();
    assert_eq!(experiment.case(1).unwrap().swept[1].1, "fir/a.gltf");
}

#[test]
fn a_file_means_the_same_however_it_was_saved_or_capitalised() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mes essais é.TOML");
    let untidy = FILE
        .replace("[technique]\nlevel", "[Technique]\nLevel")
        .replace("\"fly\"", "\"Fly\"")
        .replace("30", "'30'")
        .replace("\"scene.count\"", "Scene.Count");
    std::fs::write(&path, format!("\u{feff}{}", untidy.replace('\n', "\r\n"))).unwrap();
    let saved = Experiment::new(
        Source::find(&path).unwrap(),
        &Registry::default().with::<Toy>(),
        &Overrides::default(),
    )
    .unwrap();
    assert_eq!(whole(&saved), whole(&open(FILE, &[]).unwrap()));
}

#[test]
fn a_path_in_a_file_is_relative_to_it_and_one_on_the_command_line_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("toy.toml");
    std::fs::write(&path, "study = 'toy'\nscene.file = 'a.glb'\n[variant.a]").unwrap();
    let file = |set: Vec<String>| {
        let overrides = Overrides { set, ..Overrides::default() };
        let experiment =
            Experiment::new(Source::find(&path).unwrap(), &Registry::default().with::<Toy>(), &overrides)
                .unwrap();
        experiment.case(0).unwrap().scene["file"].as_str().unwrap().to_owned()
    };
    assert_eq!(Path::new(&file(Vec::new())), folder.path().join("a.glb"));
    assert_eq!(file(vec!["scene.file=b.glb".into()]), "b.glb");
}

#[test]
fn a_mistake_in_a_file_shows_its_line_and_the_nearest_name() {
    let edited = |from, to| FILE.replacen(from, to, 1);
    refuses(&edited("cull =", "cul ="), &[], &["unknown key `cul`", "toy.toml:9:1", "did you mean `cull`"]);
    refuses(&edited("[sweep]", "[sweeps]"), &[], &["toy.toml:17", "did you mean `sweep`"]);
    refuses(&edited("\"plain\"", "\"plane\""), &[], &["toy.toml:3", "did you mean `plain`"]);
    refuses(&edited("\"fast\"", "\"fest\""), &[], &["toy.toml:14", "did you mean `fast`"]);
    refuses(&edited("\"fly\"", "\"flie\""), &[], &["toy.toml:19", "did you mean `fly`"]);
    refuses(&edited("\"toy\"", "\"tyo\""), &[], &["toy.toml:2", "unknown study"]);
    refuses(&edited("10, 20", "0, 20"), &[], &["toy.toml:18", "from 1 to 1000000, not 0"]);
    refuses(
        &edited("measure.rounds", "measure.round"),
        &[],
        &["toy.toml:23", "did you mean `measure.rounds`"],
    );
    refuses(&edited("level = 2", "level = 2 2"), &[], &["broken TOML", "toy.toml:6"]);
    refuses(&edited("level = 2", "level\u{a0}= 2"), &[], &["no-break space"]);
    refuses(&edited("\"Toy\"", "“Toy”"), &[], &["curly quotes"]);
    refuses(&edited("level = 2", "level = 2\nLEVEL = 3"), &[], &["given twice"]);
    refuses(&edited("cull = true", "like = 'v1.5'"), &[], &["like itself"]);
    refuses(&edited("[variant.fast]", "[variant.Control]\n[variant.fast]"), &[], &["toy.toml:8", "reserved"]);
    refuses("study = 'toy'", &[], &["needs 1 to 256 variants"]);
}

#[test]
fn a_mistake_in_an_argument_shows_the_argument() {
    refuses(FILE, &["scene.cont=3"], &["--set scene.cont=3", "did you mean `scene.count`"]);
    refuses(FILE, &["rounds=3"], &["did you mean `measure.rounds`"]);
    refuses(FILE, &["variant.fsat.cull=false"], &["did you mean `fast`"]);
    refuses(FILE, &["measure.size=[0,720]"], &["`measure.size[0]` must be a whole number from 1 to 16384"]);
    refuses(FILE, &["camera.fov=nan"], &["must be a number"]);
    refuses(FILE, &["scene.count=[]"], &["one value or more"]);
    refuses(FILE, &["baseline=fats"], &["--set baseline=fats", "did you mean `fast`"]);
    refuses(FILE, &["scene.count"], &["KEY=VALUE"]);
}

#[test]
fn a_sweep_past_the_limit_is_refused() {
    let many = format!("{:?}", (1..=200).collect::<Vec<_>>());
    refuses(
        FILE,
        &[&format!("scene.seed={many}"), &format!("technique.level={many}")],
        &["limit of 100000 cases"],
    );
}

#[test]
fn a_written_experiment_reads_back_the_same() {
    let experiment =
        open(FILE, &["camera.fov=33.5", "variant.mine.like=fast", "variant.v1.5.level=[1,2]"]).unwrap();
    assert_eq!(whole(&open(&experiment.to_toml(Path::new(".")), &[]).unwrap()), whole(&experiment));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_is_accepted_has_cases_and_whatever_is_not_says_why(
        at in 0..FILE.len(),
        cut in 0..6usize,
        typed in "[\\[\\]{}\"'.=,é\n a0-]{0,3}",
        key in "((scene|variant|technique|measure|camera|fast|like|defines|count|size|only|é|)\\.?){1,4}",
        value in "(\\[|\\]|\\{|\\}|1|-|,|=|fast|\"|true){0,5}",
    ) {
        let damaged = format!("{}{typed}{}", &FILE[..at], &FILE[(at + cut).min(FILE.len())..]);
        for outcome in [open(&damaged, &[]), open(FILE, &[&format!("{key}={value}")])] {
            match outcome {
                Ok(experiment) => prop_assert_eq!(labels(&experiment).len(), experiment.case_count()),
                Err(error) => prop_assert!(error.to_string().contains("-->"), "{}", error),
            }
        }
    }
}
