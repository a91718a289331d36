#include "images/palette.hpp"

#include <numeric>
#include <vector>

namespace pyncut {
namespace {

struct Shade {
    std::span<Node> members;
    Index channel = 0;  // That of the widest spread.
    double mean = 0.0, squares = 0.0;
};

Shade surveyed(MatrixView<const float> colours, std::span<Node> members) {
    Shade shade{members};
    for (Index c = 0; c < colours.n_cols && !members.empty(); ++c) {
        const double origin = colours[members[0]][c];  // So that equal colours give exactly 0.
        double sum = 0.0, squares = 0.0;
        for (const Node member : members) {
            const double value = colours[member][c] - origin;
            sum += value, squares += value * value;
        }
        squares -= sum * sum / members.size();
        if (squares > shade.squares) shade = {members, c, origin + sum / members.size(), squares};
    }
    return shade;
}

}  // namespace

void quantize(MatrixView<const float> colours, Index most_shades, Node* shades,
              const Context& context) {
    std::vector<Node> order(colours.n_rows);
    std::iota(order.begin(), order.end(), 0);
    std::vector<Shade> palette{surveyed(colours, order)};
    while (std::ssize(palette) < most_shades) {
        Shade& widest = *std::ranges::max_element(palette, {}, &Shade::squares);
        const auto members = widest.members;
        const auto is_low = [&](Node i) { return colours[i][widest.channel] < widest.mean; };
        const Index n_low =
            std::ranges::stable_partition(members, is_low).begin() - members.begin();
        if (!(widest.squares > 0) || n_low == 0 || n_low == std::ssize(members)) break;
        widest = surveyed(colours, members.first(n_low));
        palette.push_back(surveyed(colours, members.subspan(n_low)));
        context.poll();
    }
    for (Node shade = 0; shade < std::ssize(palette); ++shade) {
        for (const Node member : palette[shade].members) shades[member] = shade;
    }
}

}  // namespace pyncut
