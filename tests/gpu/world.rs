//! The studies draw in one frame what they draw apart.

use image::RgbImage;
use image::buffer::ConvertBuffer;
use vklab::measure::flip::Flip;
use vklab::measure::{ReferenceRenderer, changed_pixels};

use crate::support::{experiment, picture, scene};

#[test]
fn its_variants_are_those_of_the_studies() {
    let switches = |name, variant| {
        experiment(name, &[]).unwrap().case(0).unwrap().variant(variant).unwrap().switches.clone()
    };
    for (part, name, published) in [
        ("forest", "billboards", "gpu_quads"),
        ("signs", "signs", "unculled"),
        ("features", "features", "ordered"),
    ] {
        assert_eq!(switches("world", "plain")[part].as_table(), Some(&switches(name, published)));
        assert_eq!(switches("world", "tuned")[part].as_table(), Some(&switches(name, "tuned")));
    }
}

/// The signs draw with a count buffer, and the crowd after them without one.
#[test]
fn the_tuned_signs_take_nothing_from_the_tuned_crowd() {
    let scene = scene("world", &["variant.streamed={ like = 'tuned', features = { storage = 'tree' } }"]);
    assert!(changed_pixels(&picture(&scene, "tuned", 3), &picture(&scene, "streamed", 3)) <= 0.001);
}

#[test]
fn tuned_is_no_further_from_the_reference_than_plain() {
    let scene = scene("world", &[]);
    let reference = ReferenceRenderer::new(&scene, scene.case.variant("plain").unwrap())
        .unwrap()
        .render(0.into())
        .unwrap();
    let flip = Flip::new(&reference.picture);
    let [plain, tuned] = ["plain", "tuned"].map(|variant| {
        let picture: RgbImage = picture(&scene, variant, 0).convert();
        flip.errors(&picture).iter().sum::<f32>()
    });
    assert!(tuned <= plain, "{tuned} against {plain}");
}
