//! Small glTF models whose right pictures are easy to tell.

use std::path::{Path, PathBuf};

use glam::{Quat, Vec3};
use image::{Rgba, RgbaImage};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

/// Rectangles, each a mesh of its own, under one root node.
#[derive(Clone)]
pub struct Cards {
    cards: Vec<([Vec3; 4], usize)>,
    materials: Vec<Value>,
    /// Textures 0, 1 and so on.
    pub textures: Vec<RgbaImage>,
    /// The transforms of the root and of each card's own node.
    pub nodes: [Value; 2],
}

/// A one-sided material of a linear colour.
pub fn paint([red, green, blue]: [f32; 3]) -> Value {
    json!({"pbrMetallicRoughness": {"baseColorFactor": [red, green, blue, 1]}})
}

impl Cards {
    pub fn new() -> Self {
        Self { cards: Vec::new(), materials: Vec::new(), textures: Vec::new(), nodes: [json!({}), json!({})] }
    }

    /// Adds a card that reaches `right` and `up` from its centre, and faces along their cross product.
    pub fn with(mut self, material: Value, centre: Vec3, right: Vec3, up: Vec3) -> Self {
        if self.materials.last() != Some(&material) {
            self.materials.push(material);
        }
        let corners = [up - right, -up - right, right - up, right + up].map(|corner| centre + corner);
        self.cards.push((corners, self.materials.len() - 1));
        self
    }

    /// A square of side 2 that faces +Z, with `texture` as texture 0.
    pub fn square(material: Value, texture: RgbaImage) -> Self {
        Self { textures: vec![texture], ..Self::new() }.with(material, Vec3::ZERO, Vec3::X, Vec3::Y)
    }

    /// A box with three different sides and a colour for each face.
    pub fn brick(centre: Vec3) -> Self {
        let half = [Vec3::X * 0.5, Vec3::Y * 0.8, Vec3::Z * 0.3];
        (0..6).fold(Self::new(), |cards, face| {
            let (axis, sign) = (face % 3, if face < 3 { 1.0 } else { -1.0 });
            let colour = [0, 1, 2].map(|channel| if (channel == axis) == (face < 3) { 0.8 } else { 0.05 });
            cards.with(
                paint(colour),
                centre + half[axis] * sign,
                half[(axis + 1) % 3] * sign,
                half[(axis + 2) % 3],
            )
        })
    }

    /// A sparse ball of two-sided cards, each with a few small green leaves. Their holes are painted red.
    pub fn bush() -> Self {
        let texel = |x: u32, y: u32| if x % 8 < 3 && y % 8 < 4 { [60, 160, 40, 255] } else { [255, 0, 0, 0] };
        let leaves = json!({"alphaMode": "MASK", "doubleSided": true, "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}});
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        let mut vector = || Vec3::from([(); 3].map(|()| random.random_range(-1.0..1.0)));
        let empty =
            Self { textures: vec![RgbaImage::from_fn(32, 32, |x, y| Rgba(texel(x, y)))], ..Self::new() };
        (0..20).fold(empty, |cards, _| {
            let turn = Quat::from_scaled_axis(vector() * 3.0);
            cards.with(leaves.clone(), vector().normalize() * 0.6, turn * Vec3::X * 0.3, turn * Vec3::Y * 0.3)
        })
    }

    /// Writes `model.gltf` and what it refers to.
    pub fn write(&self, folder: &Path) -> PathBuf {
        let uvs = [[0.0f32, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]];
        let corners: Vec<_> = self.cards.iter().map(|(corners, _)| *corners).collect();
        let buffer = [bytemuck::bytes_of(&uvs), bytemuck::cast_slice(&corners)].concat();
        let accessor = |offset: usize, kind| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "type": kind, "count": 4});
        let mut root = self.nodes[0].clone();
        root["children"] = (1..=self.cards.len()).collect();
        let (mut accessors, mut meshes, mut nodes) = (vec![accessor(0, "VEC2")], Vec::new(), vec![root]);
        for (number, (_, material)) in self.cards.iter().enumerate() {
            accessors.push(accessor(size_of_val(&uvs) + number * size_of::<[Vec3; 4]>(), "VEC3"));
            let attributes = json!({"POSITION": number + 1, "TEXCOORD_0": 0});
            meshes.push(json!({"primitives": [{"attributes": attributes, "mode": 6, "material": material}]}));
            nodes.push(self.nodes[1].clone());
            nodes[number + 1]["mesh"] = number.into();
        }
        let textures = 0..self.textures.len();
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": nodes, "meshes": meshes,
            "materials": self.materials, "accessors": accessors,
            "bufferViews": [{"buffer": 0, "byteLength": buffer.len()}],
            "buffers": [{"uri": "model.bin", "byteLength": buffer.len()}],
            "textures": textures.clone().map(|number| json!({"source": number})).collect::<Value>(),
            "images": textures.map(|number| json!({"uri": format!("{number}.png")})).collect::<Value>(),
        });
        for (number, texture) in self.textures.iter().enumerate() {
            texture.save(folder.join(format!("{number}.png"))).unwrap();
        }
        std::fs::write(folder.join("model.bin"), buffer).unwrap();
        std::fs::write(folder.join("model.gltf"), json.to_string()).unwrap();
        folder.join("model.gltf")
    }
}
