//! The layout that the kernels work on: aligned lines of numbers, all of one width.
//!
//! A network keeps one line for each unit, with a block of rows along it, so that vectors are
//! full however few units there are.

use std::ops::Range;

use aligned_vec::{AVec, ConstAlign};

use crate::Real;

/// Every line's width is a multiple of this, so that no kernel needs a scalar tail.
pub const LINE_ALIGNMENT: usize = 16;

const CACHE_LINE_BYTES: usize = 64;

/// A reusable buffer of lines.
///
/// The width is rounded up to a multiple of [`LINE_ALIGNMENT`]. Kernels treat that padding like
/// any other cell, so the caller keeps it harmless.
#[derive(Debug, Clone)]
pub struct Lines<T> {
    cells: AVec<T, ConstAlign<CACHE_LINE_BYTES>>,
    shape: Shape,
}

/// Some consecutive lines of a [`Lines`].
#[derive(Debug, Clone, Copy)]
pub struct LinesRef<'a, T> {
    pub(crate) cells: &'a [T],
    pub(crate) shape: Shape,
}

/// Some consecutive lines of a [`Lines`], to be written.
#[derive(Debug)]
pub struct LinesMut<'a, T> {
    pub(crate) cells: &'a mut [T],
    pub(crate) shape: Shape,
}

/// Whoever holds a shape holds `count·stride` cells, and `width ≤ stride`. The kernels' safety
/// rests on that.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Shape {
    pub(crate) count: usize,
    pub(crate) width: usize,
    pub(crate) stride: usize,
}

impl Shape {
    #[inline(always)]
    fn line(self, index: usize) -> Range<usize> {
        index * self.stride..index * self.stride + self.width
    }

    #[inline(always)]
    fn part(self, lines: Range<usize>) -> (Range<usize>, Self) {
        assert!(lines.end <= self.count, "line {} of {}", lines.end, self.count);
        (lines.start * self.stride..lines.end * self.stride, Self { count: lines.len(), ..self })
    }
}

impl<T> Default for Lines<T> {
    fn default() -> Self {
        Self { cells: AVec::new(CACHE_LINE_BYTES), shape: Shape::default() }
    }
}

impl<T: Real> Lines<T> {
    /// `count` lines of zeros, at least `width` wide.
    pub fn zeros(count: usize, width: usize) -> Self {
        let mut lines = Self::default();
        lines.reshape(count, width);
        lines
    }

    /// Changes the shape, allocating only to grow. The cells keep no particular values.
    #[inline]
    pub fn reshape(&mut self, count: usize, width: usize) {
        let width = width.next_multiple_of(LINE_ALIGNMENT);
        // An odd number of cache lines apart, so that lines do not compete for the same cache sets.
        let per_cache_line = CACHE_LINE_BYTES / size_of::<T>();
        let stride = ((width / per_cache_line) | 1) * per_cache_line;
        let needed = count.checked_mul(stride).expect("the lines fit in memory");
        if self.cells.len() < needed {
            self.cells.resize(needed, T::zero());
        }
        self.shape = Shape { count, width, stride };
    }

    /// The number of lines.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.shape.count
    }

    /// The number of cells in a line, padding included.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.shape.width
    }

    /// One line.
    #[inline(always)]
    pub fn line(&self, index: usize) -> &[T] {
        &self.cells[self.shape.line(index)]
    }

    /// One line, to be written.
    #[inline(always)]
    pub fn line_mut(&mut self, index: usize) -> &mut [T] {
        &mut self.cells[self.shape.line(index)]
    }

    /// All lines.
    #[inline(always)]
    pub fn all(&self) -> LinesRef<'_, T> {
        self.part(0..self.count())
    }

    /// All lines, to be written.
    #[inline(always)]
    pub fn all_mut(&mut self) -> LinesMut<'_, T> {
        self.part_mut(0..self.count())
    }

    /// Some of the lines.
    #[inline(always)]
    pub fn part(&self, lines: Range<usize>) -> LinesRef<'_, T> {
        let (cells, shape) = self.shape.part(lines);
        LinesRef { cells: &self.cells[cells], shape }
    }

    /// Some of the lines, to be written.
    #[inline(always)]
    pub fn part_mut(&mut self, lines: Range<usize>) -> LinesMut<'_, T> {
        let (cells, shape) = self.shape.part(lines);
        LinesMut { cells: &mut self.cells[cells], shape }
    }
}

impl<'a, T> LinesMut<'a, T> {
    /// The first `width` of every `stride` cells, if the kernels can work on such lines.
    #[inline(always)]
    pub fn within(cells: &'a mut [T], stride: usize, width: usize) -> Option<Self> {
        let shape = Shape { count: cells.len().checked_div(stride)?, width, stride };
        (width <= stride && width.is_multiple_of(LINE_ALIGNMENT)).then_some(Self { cells, shape })
    }
}

impl<'a, T> LinesRef<'a, T> {
    /// The number of lines.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.shape.count
    }

    /// The number of cells in a line, padding included.
    #[inline(always)]
    pub fn width(self) -> usize {
        self.shape.width
    }

    /// One line.
    #[inline(always)]
    pub fn line(self, index: usize) -> &'a [T] {
        &self.cells[self.shape.line(index)]
    }

    /// Some of the lines.
    #[inline(always)]
    pub fn part(self, lines: Range<usize>) -> Self {
        let (cells, shape) = self.shape.part(lines);
        Self { cells: &self.cells[cells], shape }
    }
}
