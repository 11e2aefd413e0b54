//! Builds and reads LAS files straight from the specification, to judge the crate by.

use bytemuck::Pod;

pub const RECORD_SIZES: [usize; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];

pub fn get<T: Pod>(bytes: &[u8], at: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[at..][..size_of::<T>()])
}

pub fn set<T: Pod>(bytes: &mut [u8], at: usize, value: T) {
    bytes[at..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

#[derive(Clone)]
pub struct LasFile {
    pub minor: u8,
    pub format: u8,
    pub scale: [f64; 3],
    pub offset: [f64; 3],
    pub vlrs: Vec<(&'static str, u16, Vec<u8>)>,
    pub padding: Vec<u8>,
    pub record_size: usize,
    pub records: Vec<Vec<u8>>,
    pub evlrs: Vec<(&'static str, u16, Vec<u8>)>,
}

impl LasFile {
    /// `count` points along a wavy path, with noise in every other byte. The header's bounds and
    /// counts by return are zero.
    pub fn new(minor: u8, format: u8, extra_bytes: usize, count: i32) -> Self {
        let mut random = fastrand::Rng::with_seed(format.into());
        let record_size = RECORD_SIZES[usize::from(format)] + extra_bytes;
        let record = |n: i32| {
            let mut record = vec![0; record_size];
            random.fill(&mut record);
            set(&mut record, 0, [n % 100 * 50, n / 100 * 50, n % 7]);
            if !matches!(format, 0 | 2) {
                set(
                    &mut record,
                    if format < 6 { 20 } else { 22 },
                    f64::from(n) / 8.0,
                );
            }
            record
        };
        let records = (0..count).map(record).collect();
        Self {
            minor,
            format,
            scale: [0.01; 3],
            offset: [1000.0, 2000.0, 0.0],
            vlrs: Vec::new(),
            padding: Vec::new(),
            record_size,
            records,
            evlrs: Vec::new(),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut file = vec![0; [227, 227, 227, 235, 375, 393][usize::from(self.minor)]];
        let header_size = file.len();
        let record = |(user, id, contents): &(&str, u16, Vec<u8>), head_size: usize| {
            let mut head = vec![0; head_size];
            head[2..][..user.len()].copy_from_slice(user.as_bytes());
            set(&mut head, 18, *id);
            set(&mut head, 20, contents.len() as u32);
            [&head[..], contents].concat()
        };
        file.extend(
            self.vlrs
                .iter()
                .flat_map(|vlr| record(vlr, 54))
                .chain(self.padding.clone()),
        );
        let start = file.len();
        file.extend(self.records.concat());
        set(&mut file, 0, *b"LASF");
        set(&mut file, 24, [1, self.minor]);
        set(&mut file, 58, *b"survey\0stray\xff");
        set(&mut file, 94, header_size as u16);
        set(&mut file, 96, [start as u32, self.vlrs.len() as u32]);
        file[104] = self.format;
        set(&mut file, 105, self.record_size as u16);
        set(
            &mut file,
            107,
            if self.format < 6 {
                self.records.len() as u32
            } else {
                0
            },
        );
        set(&mut file, 131, [self.scale, self.offset]);
        if self.minor >= 4 {
            let evlr_start = if self.evlrs.is_empty() {
                0
            } else {
                file.len() as u64
            };
            set(&mut file, 235, evlr_start);
            set(&mut file, 243, self.evlrs.len() as u32);
            set(&mut file, 247, self.records.len() as u64);
            file.extend(self.evlrs.iter().flat_map(|evlr| record(evlr, 60)));
        }
        file
    }
}

pub fn records(file: &[u8]) -> Vec<&[u8]> {
    let count = if file[25] >= 4 {
        get::<u64>(file, 247) as usize
    } else {
        get::<u32>(file, 107) as usize
    };
    file[get::<u32>(file, 96) as usize..]
        .chunks(get::<u16>(file, 105).into())
        .take(count)
        .collect()
}

pub fn position(file: &[u8], record: &[u8]) -> [f64; 3] {
    let [scale, offset]: [[f64; 3]; 2] = get(file, 131);
    [0, 1, 2].map(|axis| f64::from(get::<i32>(record, 4 * axis)) * scale[axis] + offset[axis])
}

/// Asserts that the header's bounds and counts by return are those of the points.
pub fn assert_true_header(file: &[u8]) {
    let records = records(file);
    for axis in 0..3 {
        let numbers = records.iter().map(|record| position(file, record)[axis]);
        let expected = [f64::max, f64::min].map(|pick| numbers.clone().reduce(pick).unwrap_or(0.0));
        assert_eq!(get::<[f64; 2]>(file, 179 + 16 * axis), expected);
    }
    let mask = if file[104] < 6 { 7 } else { 15 };
    for number in 1..=if file[25] >= 4 { 15 } else { 5 } {
        let stated = if file[25] >= 4 {
            get::<u64>(file, 247 + 8 * number)
        } else {
            get::<u32>(file, 107 + 4 * number).into()
        };
        assert_eq!(
            stated,
            records
                .iter()
                .filter(|record| usize::from(record[14] & mask) == number)
                .count() as u64
        );
    }
}

/// An extra-bytes descriptor.
pub fn descriptor(name: &str, data_type: u8, scale: Option<f64>) -> Vec<u8> {
    let mut descriptor = vec![0; 192];
    descriptor[2] = data_type;
    descriptor[3] = if scale.is_some() { 8 } else { 0 };
    descriptor[4..][..name.len()].copy_from_slice(name.as_bytes());
    set(&mut descriptor, 112, scale.unwrap_or(0.0));
    descriptor
}
