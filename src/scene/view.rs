//! How a camera's picture falls on a target: the projection, and the frustum that is culled against.

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::Camera;
use crate::shader_struct;

/// A camera, and the part of its picture that a target holds.
///
/// That is usually all of it. A large reference is drawn in tiles, and coverage is measured with the picture
/// shifted by a fraction of a pixel. A technique that places things with [`View::clip_from_relative`] and sizes
/// them with [`View::focal_pixels`] is right in all three cases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The camera that draws.
    pub camera: Camera,
    /// The camera that culls and chooses detail. It is `camera`, unless the viewer has frozen it.
    pub cull_camera: Camera,
    /// The size of the target.
    pub size: UVec2,
    /// The size of the whole picture.
    pub picture_size: UVec2,
    /// Where the target's top left corner lies in the picture, in pixels.
    pub origin: Vec2,
}

impl View {
    /// The whole picture of `camera`.
    pub fn new(camera: Camera, size: UVec2) -> Self {
        Self { camera, cull_camera: camera, size, picture_size: size, origin: Vec2::ZERO }
    }

    /// The same part of the picture of another camera, such as that of a held item.
    #[must_use]
    pub fn through(self, camera: Camera) -> Self {
        Self { camera, cull_camera: camera, ..self }
    }

    /// How many pixels a metre covers, a metre in front of the eye.
    pub fn focal_pixels(&self) -> f32 {
        self.picture_size.y as f32 / 2.0 / (self.camera.fov / 2.0).to_radians().tan()
    }

    fn centre(&self) -> Vec2 {
        self.picture_size.as_vec2() / 2.0 - self.origin
    }

    /// To clip space, from a world position less the eye's. Depth is reversed, and has no far plane.
    pub fn clip_from_relative(&self) -> Mat4 {
        let Camera { forward, up, near, .. } = self.camera;
        let scale = 2.0 * self.focal_pixels() / self.size.as_vec2();
        let shift = 2.0 * self.centre() / self.size.as_vec2() - 1.0;
        let x = scale.x * self.camera.right() + shift.x * forward;
        let y = -scale.y * up + shift.y * forward;
        Mat4::from_cols(x.extend(0.0), y.extend(0.0), Vec4::W * near, forward.extend(0.0)).transpose()
    }

    /// What the culling camera sees of this part of the picture.
    pub fn frustum(&self) -> Frustum {
        let rows = self.through(self.cull_camera).clip_from_relative().transpose();
        let (x, y, w) = (rows.x_axis.truncate(), rows.y_axis.truncate(), rows.w_axis.truncate());
        Frustum { eye: self.cull_camera.position, normals: [w + x, w - x, w + y, w - y].map(Vec3::normalize) }
    }

    pub(super) fn uniforms(&self, number: u32) -> ViewUniforms {
        let (camera, frustum) = (self.camera, self.frustum());
        ViewUniforms {
            clip_from_relative: self.clip_from_relative().to_cols_array(),
            cull_planes: frustum.normals.map(|normal| normal.extend(0.0).into()),
            eye: camera.position,
            focal_pixels: self.focal_pixels(),
            cull_eye: frustum.eye,
            near: camera.near,
            right: camera.right(),
            number,
            up: camera.up,
            aspect: self.picture_size.x as f32 / self.picture_size.y as f32,
            forward: camera.forward,
            _padding: 0.0,
            size: self.size.as_vec2(),
            centre: self.centre(),
        }
    }
}

/// The four sides of what a camera sees.
#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    /// The apex.
    pub eye: Vec3,
    /// The sides' unit normals, pointing inwards.
    pub normals: [Vec3; 4],
}

impl Frustum {
    /// False only if no part of the sphere can be seen. The twin of `sphere_in_frustum` in GLSL.
    #[inline]
    pub fn sees_sphere(&self, centre: Vec3, radius: f32) -> bool {
        self.normals.iter().all(|normal| normal.dot(centre - self.eye) >= -radius)
    }
}

shader_struct! {
    pub(super) struct ViewUniforms {
        clip_from_relative: [f32; 16],
        cull_planes: [[f32; 4]; 4],
        eye: Vec3,
        focal_pixels: f32,
        cull_eye: Vec3,
        near: f32,
        right: Vec3,
        number: u32,
        up: Vec3,
        aspect: f32,
        forward: Vec3,
        _padding: f32,
        size: Vec2,
        centre: Vec2,
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec3Swizzles, uvec2, vec2, vec3};

    use super::*;
    use crate::gpu::{Defines, check_layout};

    fn pixel(view: &View, point: Vec3) -> Vec2 {
        (view.clip_from_relative().project_point3(point - view.camera.position).xy() + 1.0) / 2.0
            * view.size.as_vec2()
    }

    #[test]
    fn the_uniforms_match_their_glsl() {
        check_layout::<ViewUniforms>("common/frame.glsl", &Defines::new()).unwrap();
    }

    #[test]
    fn a_tile_shows_and_culls_its_own_part_of_the_picture() {
        let whole = View::new(Camera::look_along(Vec3::ZERO, Vec3::NEG_Z, 90.0), uvec2(400, 200));
        let tile = View { size: uvec2(200, 100), origin: vec2(200.0, 0.0), ..whole };
        let (upper_right, lower_left) = (vec3(1.0, 0.5, -2.0), vec3(-1.0, -0.5, -2.0));
        assert!(pixel(&whole, upper_right).abs_diff_eq(vec2(250.0, 75.0), 1e-3));
        assert!(pixel(&tile, upper_right).abs_diff_eq(vec2(50.0, 75.0), 1e-3));
        assert!(tile.frustum().sees_sphere(upper_right, 0.0) && whole.frustum().sees_sphere(lower_left, 0.0));
        assert!(!tile.frustum().sees_sphere(lower_left, 0.9) && tile.frustum().sees_sphere(lower_left, 1.1));
    }
}
