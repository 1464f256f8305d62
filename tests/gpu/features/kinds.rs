//! Each of the fourteen kinds draws what its name says, where it was put.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec2, Vec3, vec3};
use vklab::studies::features::*;

use super::rig::*;

#[test]
fn models_parts_and_items() {
    let mut rig = Rig::new();
    // The shoulder turns the arm up, and the elbow turns the forearm on to the left.
    let bent = Angles::new([FRAC_PI_2, FRAC_PI_2, 0.0, 0.0]);
    let picture = rig.draw(|to, kit| to.model(&at(0.0, 0.0, 0.0), kit.arm, bent, flat(kit.solid, RED)));
    assert_eq!([[0.0, 0.5, 0.0], [-0.9, 1.0, 0.0]].map(|point| picture.at(point)), [[255, 0, 0]; 2]);
    assert_eq!([[0.5, 0.0, 0.0], [0.0, 1.5, 0.0]].map(|point| picture.at(point)), [SKY; 2]);

    let picture = rig.draw(|to, kit| {
        to.model_part(&at(-1.0, 0.0, 0.0), kit.cube, flat(kit.solid, GREEN));
        to.item(at(1.0, 0.0, 0.0).scale(vec3(0.5, 2.0, 1.0)), kit.cube, flat(kit.solid, BLUE));
    });
    assert_eq!(
        [[-1.0, 0.0, 0.0], [1.0, 0.9, 0.0]].map(|point| picture.at(point)),
        [[0, 255, 0], [0, 0, 255]]
    );
    assert_eq!([[-1.0, 0.9, 0.0], [1.4, 0.0, 0.0]].map(|point| picture.at(point)), [SKY; 2]);
}

#[test]
fn shadows_flames_and_leashes() {
    let mut rig = Rig::new();
    let picture = rig.frame(Rig::view(Vec3::Y * 20.0), |dispatcher, frame, _| {
        dispatcher.dispatch(frame, PASSES, &|to: &mut To| {
            to.shadow(at(0.0, 0.0, 0.0).scale(vec3(2.0, 1.0, 1.0)), 1.0, 0.5)
        })
    });
    // Half of the sky's light, in sRGB.
    assert_near(picture.at([1.3, 0.0, 0.0]), [98, 124, 157]);
    assert_eq!([[0.0, 0.0, 1.3], [1.8, 0.0, 0.9]].map(|point| picture.at(point)), [SKY; 2]);

    // A flame turns to the eye, so it is as large from the side as from the front.
    let fire = [Vec3::Z, Vec3::X].map(|eye| {
        let flame = |to: &mut To| to.flame(&at(0.0, 0.0, 0.0), Vec2::new(1.0, 2.0));
        let picture = rig
            .frame(Rig::view(eye * 20.0), |dispatcher, frame, _| dispatcher.dispatch(frame, PASSES, &flame));
        assert_eq!(picture.at([0.0, -0.2, 0.0]), SKY);
        picture.count(|[red, _, blue]| red > 200 && blue < 170)
    });
    assert!(fire[0] > 1500 && fire[0].abs_diff(fire[1]) < 20, "{fire:?}");

    let picture =
        rig.draw(|to, _| to.leash(&at(0.0, 1.0, 0.0), Vec3::X * -2.0, Vec3::X * 2.0, Light::GLOWING));
    assert_eq!(picture.at([0.0, 1.0, 0.0]), SKY, "a leash hangs");
    let mut segments: Vec<[u8; 3]> = (0..24)
        .map(|segment| (segment as f32 + 0.5) / 24.0)
        .map(|along| picture.at([4.0 * along - 2.0, 1.0 - 3.2 * along * (1.0 - along), 0.0]))
        .collect();
    segments.dedup();
    assert!(segments.len() == 24 && !segments.contains(&SKY), "{segments:?}");
}

#[test]
fn text_and_name_tags() {
    let mut rig = Rig::new();
    let is_red = |[red, green, _]: [u8; 3]| red > 240 && green < 60;
    let text = |to: &mut To, kit: &Kit, turn| {
        to.text(
            at(0.0, 0.0, 0.0).rotate(Vec3::Y, turn).scale(Vec3::splat(2.0)),
            kit.label,
            RED,
            Light::GLOWING,
        );
    };
    // The label is an L and three spaces: a stem at the far left, and a foot.
    let picture = rig.draw(|to, kit| text(to, kit, 0.0));
    let ink = picture.image.enumerate_pixels().filter(|(.., texel)| is_red([texel[0], texel[1], texel[2]]));
    let ink: Vec<(u32, u32)> = ink.map(|(x, y, _)| (x, y)).collect();
    let widest =
        |upper: bool| ink.iter().filter(|(_, y)| (*y < 100) == upper).map(|(x, _)| *x).max().unwrap();
    assert!(widest(true) + 10 < widest(false) && widest(false) < 100, "the L is mirrored or upside down");
    assert_eq!(rig.draw(|to, kit| text(to, kit, 3.1)).count(is_red), 0, "text has no back");

    for (see_through, eye) in [(false, Vec3::Z), (true, Vec3::Z), (true, Vec3::X)] {
        let picture = rig.frame(Rig::view(eye * 3.0), |dispatcher, frame, kit| {
            dispatcher.dispatch(frame, PASSES, &|to: &mut To| {
                to.name_tag(&at(0.0, -1.0, 0.0), Vec3::Y, kit.label, see_through);
                to.block_model(&PoseStack::at(eye), kit.block, flat(kit.solid, RED));
            })
        });
        // White letters are not dimmed by their own plate, which darkens the wall round them.
        let (letters, plate) =
            (picture.count(|rgb| rgb == [255; 3]), picture.count(|[red, green, _]| red < 200 && green == 0));
        assert_eq!([letters > 100, plate > 3000], [see_through; 2], "{letters} and {plate} pixels");
    }
}

#[test]
fn the_four_kinds_of_block() {
    /// Dark on the left, and bright on the right.
    struct Dusk<'a>(&'a Kit);
    impl Submit for Dusk<'_> {
        fn submit<S: Storage>(&self, to: &mut Collector<S>) {
            for x in [-1.0, 1.0] {
                to.moving_block(&at(x, 1.0, 0.0), self.0.block, self.0.solid);
                to.block_model(&at(x, -1.0, 0.0), self.0.block, self.0.solid.lit(Light(60)));
            }
        }

        fn light_at(&self, position: Vec3) -> Light {
            if position.x < 0.0 { Light(60) } else { Light::DAY }
        }
    }
    let mut rig = Rig::new();
    let picture = rig.frame(Rig::view(Vec3::Z * 20.0), |dispatcher, frame, kit| {
        dispatcher.dispatch(frame, PASSES, &Dusk(kit))
    });
    let [dark, bright, baked @ ..] =
        [(-1.0, 1.0), (1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].map(|(x, y)| picture.at([x, y, 0.5])[0]);
    assert!(bright > dark + 80 && baked == [dark; 2], "{dark}, {bright} and {baked:?}");

    // Cracks are submitted first here, and must still land on their block, opaque or not.
    for translucent in [false, true] {
        let cracked = [0.0, 0.5, 1.0].map(|progress| {
            let picture = rig.draw(|to, kit| {
                to.breaking_block_model(&at(0.0, 0.0, 0.0), kit.block, progress);
                to.block_model(
                    &at(0.0, 0.0, 0.0),
                    kit.block,
                    flat(if translucent { kit.paint } else { kit.solid }, RED),
                );
            });
            picture.count(|[red, green, _]| red < 128 && green == 0)
        });
        assert!(0 < cracked[0] && cracked[0] < cracked[1] && cracked[1] < cracked[2], "{cracked:?}");
    }

    let picture =
        rig.draw(|to, kit| to.multi_layer_block_model(&at(0.0, 0.0, 0.0), &kit.layers, Light::GLOWING));
    assert_near(picture.at([-0.75, 0.0, 0.5]), [255, 0, 0]);
    assert_near(picture.at([-0.25, 0.0, 0.5]), [187, 0, 188]);
    assert_near(picture.at([0.25, 0.0, 0.5]), [98, 124, 236]);
}

#[test]
fn custom_geometry_and_particles() {
    let mut rig = Rig::new();
    let kite = [vec3(0.0, -2.0, 0.0), Vec3::X, Vec3::Y, -Vec3::X];
    let picture = rig.draw(|to, kit| {
        to.custom_geometry(&at(1.0, 0.0, 0.0), flat(kit.solid, GREEN), |pen| pen.quad(kite, [[1; 2]; 4]))
    });
    assert_eq!([[1.0, -1.7, 0.0], [1.8, 0.0, 0.0]].map(|point| picture.at(point)), [[0, 255, 0]; 2]);
    assert_eq!([[1.0, 1.2, 0.0], [1.7, 0.7, 0.0]].map(|point| picture.at(point)), [SKY; 2]);

    // Seen from +X. Translucent particles come after every other translucent thing, whatever its order value.
    let picture = rig.frame(Rig::view(Vec3::X * 20.0), |dispatcher, frame, kit| {
        let particle = |material: Material, y, tint| Particle {
            position: Vec3::Y * y,
            radius: 0.3,
            tint,
            sprite: material.sprite(5, Light::GLOWING),
        };
        dispatcher.dispatch(frame, PASSES, &|to: &mut To| {
            to.order(-1).particle_group(kit.film, &[particle(kit.film, 0.0, BLUE)]);
            to.order(1).item(&at(2.0, 0.0, 0.0), kit.cube, flat(kit.paint, RED));
            to.particle_group(kit.solid, &[-1.5, 1.5].map(|y| particle(kit.solid, y, GREEN)));
        })
    });
    assert_near(picture.at([0.0; 3]), [187, 0, 188]);
    assert_eq!([[0.0, -1.5, 0.25], [0.0, 1.75, 0.0]].map(|point| picture.at(point)), [[0, 255, 0]; 2]);
    assert_eq!(picture.at([0.0, 1.5, 0.35]), SKY);
}

#[test]
fn a_limb_that_reaches_into_the_picture_is_not_culled_with_its_model() {
    let picture = Rig::new().draw(|to, kit| {
        to.model(
            at(-10.0, 0.0, 0.0).scale(Vec3::X * 4.0 + 1.0),
            kit.arm,
            Angles::default(),
            flat(kit.solid, RED),
        )
    });
    assert_eq!(picture.at([0.0; 3]), [255, 0, 0]);
}
