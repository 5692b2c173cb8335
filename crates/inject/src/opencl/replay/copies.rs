//! Private copies of a launch's buffers and images. Arguments that overlap still do.

use std::ops::Range;

use foldhash::HashMap;
use protocol::probes::Given;

use super::quiet::refused;
use crate::engine::Declined;
use crate::opencl::api::{self, ImageOf, Owned, Query};
use crate::opencl::objects::objects;
use crate::opencl::queues::QueueState;
use crate::opencl::sequence::Sequence;
use crate::opencl::types::*;

const ACCESS: u64 = cl::CL_MEM_READ_WRITE | cl::CL_MEM_WRITE_ONLY | cl::CL_MEM_READ_ONLY;

#[derive(Default)]
pub struct Copies {
    /// Sub-buffers and images on top of `regions`, in the order in which to release them.
    views: Vec<Owned<Mem>>,
    stand_ins: HashMap<Mem, Mem>,
    pub regions: Vec<(Extent, Owned<Mem>)>,
    pub images: Vec<(Mem, Owned<Mem>)>,
    /// Arguments that were created on SVM. They are used in place, like the SVM itself.
    pub on_svm: Vec<Address>,
}

/// The bytes that a memory object covers in the one that owns them.
#[derive(Clone, PartialEq)]
pub struct Extent {
    pub root: Mem,
    pub bytes: Range<usize>,
}

impl Extent {
    pub fn of(memory: Mem) -> Option<Self> {
        let (mut root, mut start) = (memory, 0);
        let mut size = memory.get(cl::CL_MEM_SIZE)?;
        while let Some(parent) = underlying(root) {
            if is_image(root) {
                size = parent.get::<usize>(cl::CL_MEM_SIZE)?;
            } else {
                start += root.get::<usize>(cl::CL_MEM_OFFSET)?;
            }
            root = parent;
        }
        Some(Self { root, bytes: start..start + size })
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.root == other.root
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

impl Copies {
    pub fn make(
        queue: &QueueState,
        arguments: impl Iterator<Item = Mem>,
    ) -> Result<Self, Declined> {
        let mut copies = Self::default();
        let mut extents = Vec::new();
        for memory in arguments {
            let extent = Extent::of(memory).ok_or("a memory object cannot be queried")?;
            let host = extent.root.get(cl::CL_MEM_HOST_PTR).unwrap_or_default();
            if objects().svm_at(host).is_some() {
                copies.on_svm.push(host);
            } else if is_image(extent.root) && extent.root != memory {
                return Err("it uses an image made from another image".into());
            } else if extents.iter().all(|&(other, _)| other != memory) {
                extents.push((memory, extent.clone()));
            }
            refuse_if_mapped(&extent)?;
        }
        extents.sort_by_key(|(_, extent)| (extent.root.0, extent.bytes.start));

        let mut regions: Vec<Extent> = Vec::new();
        for (_, extent) in &extents {
            match regions.last_mut().filter(|region| region.overlaps(extent)) {
                Some(region) => region.bytes.end = region.bytes.end.max(extent.bytes.end),
                None => regions.push(extent.clone()),
            }
        }
        check_room(queue, regions.iter().map(|region| region.bytes.len()).sum())?;
        for region in regions {
            let members = extents.iter().filter(|(_, extent)| extent.overlaps(&region));
            copies.add(queue.context, region.clone(), members)?;
        }
        Ok(copies)
    }

    fn add<'a>(
        &mut self,
        context: Context,
        region: Extent,
        members: impl Iterator<Item = &'a (Mem, Extent)>,
    ) -> Result<(), Declined> {
        let root = region.root;
        if is_image(root) {
            let copy = image_like(context, root, Mem(0))?;
            self.stand_ins.insert(root, copy.0);
            self.images.push((root, copy));
            return Ok(());
        }
        let size = region.bytes.len();
        let copy = create(|status| {
            api::clCreateBuffer(context, flags_like(root), size, Address(0), status)
        })?;
        for (memory, extent) in members {
            let mut stand_in = copy.0;
            if *extent != region {
                let part = [extent.bytes.start - region.bytes.start, extent.bytes.len()];
                let kind = cl::CL_BUFFER_CREATE_TYPE_REGION;
                stand_in = self
                    .keep(create(|it| api::clCreateSubBuffer(copy.0, 0, kind, In::of(&part), it))?);
            }
            if is_image(*memory) {
                stand_in = self.keep(image_like(context, *memory, stand_in)?);
            }
            self.stand_ins.insert(*memory, stand_in);
        }
        self.regions.push((region, copy));
        Ok(())
    }

    fn keep(&mut self, view: Owned<Mem>) -> Mem {
        let handle = view.0;
        self.views.insert(0, view);
        handle
    }

    pub fn stand_in(&self, original: Mem) -> Mem {
        self.stand_ins.get(&original).copied().unwrap_or(original)
    }

    /// Where an argument lies among the regions and then the images. `None` for an image on a buffer.
    pub fn locate(&self, original: Mem) -> Option<Given> {
        if let Some(image) = self.images.iter().position(|it| it.0 == original) {
            return Some(Given::Memory(self.regions.len() + image, None));
        }
        let extent = Extent::of(original).filter(|_| !is_image(original))?;
        let Some(index) = self.regions.iter().position(|it| it.0.overlaps(&extent)) else {
            return original.get(cl::CL_MEM_HOST_PTR).map(Given::Svm);
        };
        let region = &self.regions[index].0;
        let part = extent.bytes.start - region.bytes.start..extent.bytes.end - region.bytes.start;
        Some(Given::Memory(index, (extent != *region).then_some(part)))
    }

    /// Gives the copies the program's data. Copies on the device ignore host access flags.
    pub fn refresh(&self, sequence: &mut Sequence) -> Result<(), Status> {
        for (Extent { root, bytes }, copy) in &self.regions {
            sequence.then(|Command { queue, wait_count, waits, event }| {
                api::clEnqueueCopyBuffer(
                    queue,
                    *root,
                    copy.0,
                    bytes.start,
                    0,
                    bytes.len(),
                    wait_count,
                    waits,
                    event,
                )
            })?;
        }
        for (original, copy) in &self.images {
            let whole = describe(*original).ok_or(cl::CL_INVALID_MEM_OBJECT)?.region();
            let (origin, region) = (In::of(&[0; 3]), In::of(&whole));
            sequence.then(|Command { queue, wait_count, waits, event }| {
                api::clEnqueueCopyImage(
                    queue, *original, copy.0, origin, origin, region, wait_count, waits, event,
                )
            })?;
        }
        Ok(())
    }
}

pub fn overlap(one: Mem, other: Mem) -> bool {
    Extent::of(one).zip(Extent::of(other)).is_none_or(|(one, other)| one.overlaps(&other))
}

/// The host may be writing there, and a kernel may be waiting for that.
fn refuse_if_mapped(extent: &Extent) -> Result<(), Declined> {
    let mapped: Vec<_> =
        objects().memory.iter().filter(|(_, it)| it.mappings > 0).map(|(&it, _)| it).collect();
    match mapped.into_iter().filter_map(Extent::of).any(|other| other.overlaps(extent)) {
        true => Err("the host has one of its buffers mapped".into()),
        false => Ok(()),
    }
}

/// Drivers allocate lazily, so asking them would not tell.
fn check_room(queue: &QueueState, wanted: usize) -> Result<(), Declined> {
    let objects = objects();
    let memory =
        objects.memory.values().filter(|it| it.context == queue.context).map(|it| it.own_bytes);
    let svm = objects.svm.values().filter(|it| it.context == queue.context).map(|it| it.size);
    let used: usize = memory.chain(svm).sum();
    drop(objects);
    match queue.device.get::<u64>(cl::CL_DEVICE_GLOBAL_MEM_SIZE) {
        Some(capacity) if wanted > 0 && (used + wanted) as u64 > capacity => {
            Err(format!("the device has no room for a copy of its {wanted} bytes"))
        }
        _ => Ok(()),
    }
}

fn underlying(memory: Mem) -> Option<Mem> {
    let parent = match is_image(memory) {
        true => ImageOf(memory).get(cl::CL_IMAGE_BUFFER),
        false => memory.get(cl::CL_MEM_ASSOCIATED_MEMOBJECT),
    };
    parent.filter(|parent: &Mem| parent.0 != 0)
}

pub fn is_image(memory: Mem) -> bool {
    memory.get(cl::CL_MEM_TYPE).is_some_and(|kind: u32| kind != cl::CL_MEM_OBJECT_BUFFER)
}

/// Keeps what can affect speed: the kernel's access, and being in host memory.
fn flags_like(memory: Mem) -> u64 {
    let flags: u64 = memory.get(cl::CL_MEM_FLAGS).unwrap_or(0);
    let on_host = flags & (cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_ALLOC_HOST_PTR) != 0;
    flags & ACCESS | if on_host { cl::CL_MEM_ALLOC_HOST_PTR } else { 0 }
}

fn image_like(context: Context, image: Mem, buffer: Mem) -> Result<Owned<Mem>, Declined> {
    let (format, description) =
        (ImageOf(image).get::<[u32; 2]>(cl::CL_IMAGE_FORMAT).zip(describe(image)))
            .ok_or("an image cannot be queried")?;
    if description.mip_levels > 1 || description.samples > 0 {
        return Err("it uses an image with mipmaps or samples".into());
    }
    let on_buffer = buffer.0 != 0;
    let has_rows = on_buffer && description.kind == cl::CL_MEM_OBJECT_IMAGE2D;
    let row_pitch = if has_rows { description.row_pitch } else { 0 };
    let description = [ImageDescription { row_pitch, buffer, ..description }];
    let flags = flags_like(image) & if on_buffer { ACCESS } else { u64::MAX };
    create(|status| {
        api::clCreateImage(
            context,
            flags,
            In::of(&format),
            In::of(&description),
            Address(0),
            status,
        )
    })
}

pub fn describe(image: Mem) -> Option<ImageDescription> {
    let info = ImageOf(image);
    Some(ImageDescription {
        kind: image.get(cl::CL_MEM_TYPE)?,
        width: info.get(cl::CL_IMAGE_WIDTH)?,
        height: info.get(cl::CL_IMAGE_HEIGHT)?,
        depth: info.get(cl::CL_IMAGE_DEPTH)?,
        array_size: info.get(cl::CL_IMAGE_ARRAY_SIZE)?,
        row_pitch: info.get(cl::CL_IMAGE_ROW_PITCH)?,
        mip_levels: info.get(cl::CL_IMAGE_NUM_MIP_LEVELS)?,
        samples: info.get(cl::CL_IMAGE_NUM_SAMPLES)?,
        ..ImageDescription::default()
    })
}

impl ImageDescription {
    pub fn region(&self) -> [usize; 3] {
        match self.kind {
            cl::CL_MEM_OBJECT_IMAGE1D_ARRAY => [self.width, self.array_size, 1],
            cl::CL_MEM_OBJECT_IMAGE2D => [self.width, self.height, 1],
            cl::CL_MEM_OBJECT_IMAGE2D_ARRAY => [self.width, self.height, self.array_size],
            cl::CL_MEM_OBJECT_IMAGE3D => [self.width, self.height, self.depth],
            _ => [self.width, 1, 1],
        }
    }
}

pub fn create(call: impl FnOnce(Out<Status>) -> Mem) -> Result<Owned<Mem>, Declined> {
    let mut status = OK;
    call(Out::of(&mut status)).owned().ok_or_else(|| refused(status))
}
