//! The runner's random numbers: those of C++'s `mt19937`, drawn as libstdc++ draws them.

const LENGTH: usize = 624;

pub(super) struct Twister {
    state: [u32; LENGTH],
    next: usize,
}

impl Twister {
    pub fn new(seed: u32) -> Self {
        let mut state = [seed; LENGTH];
        for index in 1..LENGTH {
            let mixed = state[index - 1] ^ state[index - 1] >> 30;
            state[index] = mixed.wrapping_mul(1_812_433_253).wrapping_add(index as u32);
        }
        Self { state, next: 0 }
    }

    fn word(&mut self) -> u64 {
        let at = |ahead: usize| self.state[(self.next + ahead) % LENGTH];
        let joined = at(0) & 1 << 31 | at(1) & !(1 << 31);
        let mut word = at(397) ^ joined >> 1 ^ ((joined & 1) * 0x9908_b0df);
        self.state[self.next] = word;
        self.next = (self.next + 1) % LENGTH;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        (word ^ word >> 18).into()
    }

    /// Any number from 0 to `most`, with the same chance for each.
    pub fn up_to(&mut self, most: u64) -> u64 {
        loop {
            if most > u32::MAX.into() {
                let drawn = self.up_to(most >> 32) << 32 | self.word();
                if drawn <= most {
                    return drawn;
                }
            } else {
                let scaled = self.word() * (most + 1);
                if scaled % (1 << 32) >= (1 << 32) % (most + 1) {
                    return scaled >> 32;
                }
            }
        }
    }

    pub fn shuffle(&mut self, items: &mut [u64]) {
        // Where the list is short, one number serves for two swaps.
        let (length, mut next) = (items.len(), 1);
        while next < length {
            let choices = next as u64 + 1;
            if length < 1 << 16 && (length - next).is_multiple_of(2) {
                let both = self.up_to(choices * (choices + 1) - 1);
                items.swap(next, (both / (choices + 1)) as usize);
                items.swap(next + 1, (both % (choices + 1)) as usize);
                next += 2;
            } else {
                items.swap(next, self.up_to(choices - 1) as usize);
                next += 1;
            }
        }
    }
}
