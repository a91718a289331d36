// Both products keep a tile of 4 x 3 vectors in registers.

template <class Real>
struct Gram {
    template <int n_vectors>
    static void strip(Index col, MatrixView<const Real> a, MatrixView<const Real> b, double* sums,
                      Index stride) {
        for (Index first = 0; first < a.n_cols; first += 4) {
            Vector<Real> tile[4][n_vectors] = {};
            for (Index row = 0; row < a.n_rows; ++row) {
                add_outer<Real>(tile, a[row] + first, 1, b[row] + col);
            }
            Real values[4][n_vectors * lanes<Real>];
            store_tile<Real>(tile, values[0], n_vectors * lanes<Real>);
            for (int i = 0; i < 4; ++i) {
                double* target = sums + (first + i) * stride + col;
                for (Index j = 0; j < n_vectors * lanes<Real>; ++j) target[j] += values[i][j];
            }
        }
    }
};

template <class Real>
struct Combination {
    template <int n_rows, int n_vectors>
    static void rows(Index row, Index col, MatrixView<const Real> a, const Real* coefficients,
                     MatrixView<Real> out, bool accumulate) {
        Vector<Real> tile[n_rows][n_vectors] = {};
        if (accumulate) load_tile<Real>(tile, out[row] + col, out.n_cols);
        for (Index k = 0; k < a.n_cols; ++k) {
            add_outer<Real>(tile, a[row] + k, a.n_cols, coefficients + k * out.n_cols + col);
        }
        store_tile<Real>(tile, out[row] + col, out.n_cols);
    }

    template <int n_vectors>
    static void strip(Index col, MatrixView<const Real> a, const Real* coefficients,
                      MatrixView<Real> out, bool accumulate) {
        Index row = 0;
        for (; row + 4 <= a.n_rows; row += 4) {
            rows<4, n_vectors>(row, col, a, coefficients, out, accumulate);
        }
        for (; row < a.n_rows; ++row)
            rows<1, n_vectors>(row, col, a, coefficients, out, accumulate);
    }
};

template <class Real>
void add_gram(MatrixView<const Real> a, MatrixView<const Real> b, double* sums, Index stride) {
    for_each_strip<Gram<Real>, Real, 3>(0, b.n_cols, a, b, sums, stride);
}

template <class Real>
void combine(MatrixView<const Real> a, const Real* coefficients, MatrixView<Real> out,
             bool accumulate) {
    for_each_strip<Combination<Real>, Real, 3>(0, out.n_cols, a, coefficients, out, accumulate);
}
