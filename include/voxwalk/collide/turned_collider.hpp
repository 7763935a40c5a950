// A box that moves among cells which are turned against it.
//
// In cell space the box is a parallelepiped. It is clear of a box of cells exactly if one of 15 axes separates them:
// the three face normals of each, and the nine cross products of their edges. On each axis the two overlap for an
// interval of the motion, and they meet where all those intervals do. The same test serves a box of any number of
// cells, so the search halves such boxes, nearer half first, and drops those that are missed or hold nothing.
//
// A turned face cannot be met exactly in floating point. So all of this is in doubles, with a *slack* that covers the
// rounding of the caller's box, and a depth within the slack counts as touching.
#pragma once

#include <cstdint>

#include "../geometry/placement.hpp"
#include "overlap.hpp"
#include "results.hpp"
#include "span.hpp"

namespace voxwalk::detail::inline VOXWALK_BUILD {

/// A box and its motion in cell space, projected on each separating axis.
class ProjectedBox {
public:
    /// How it meets a box of cells that is thinner by some inset on every side.
    struct Meeting {
        double enter = -0x1p100;  ///< When it is first inside on every axis, as a fraction of the motion.
        double leave = 0x1p100;
        double touch = 0;        ///< When it reaches the side that it enters by, with no inset.
        double depth = 0x1p100;  ///< How far inside it starts, with no inset. Negative if it starts outside.
        Vec3d entryNormal;       ///< Of the side that it enters by.
        Vec3d exitNormal;        ///< Of the side that it starts nearest to.
    };

    /// `half` are the vectors from the box's centre to three of its faces.
    ProjectedBox(const Vec3d& centre, const Vec3d (&half)[3], const Vec3d& motion) noexcept
        : centre_(centre), motion_(motion), reach_(sizes(half[0]) + sizes(half[1]) + sizes(half[2])) {
        const Vec3d unit[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
        const auto add = [&](const Vec3d& along) {
            if (along == Vec3d{}) return;
            const Vec3d normal = normalize(along);
            double radius = 0;
            for (const Vec3d& edge : half) radius += magnitudeOf(unfusedDot(normal, edge));
            axes_[count_++] = {normal, radius, unfusedDot(normal, motion)};
        };
        for (const Vec3d& face : unit) add(face);
        for (int i = 0; i < 3; ++i) add(unfusedCross(half[i], half[(i + 1) % 3]));
        for (const Vec3d& cellEdge : unit) {
            for (const Vec3d& edge : half) add(unfusedCross(cellEdge, edge));
        }
    }

    [[nodiscard]] const Vec3d& motion() const noexcept { return motion_; }

    /// The cells around all of its way.
    [[nodiscard]] Box3i bounds() const noexcept {
        const auto lowest = [&](int i) { return centre_[i] - reach_[i] + lesser(motion_[i], 0.0); };
        const auto highest = [&](int i) { return centre_[i] + reach_[i] + greater(motion_[i], 0.0); };
        return overlappedCells(Box3d{Vec3d::from(lowest), Vec3d::from(highest)});
    }

    /// It does not meet them if `enter >= leave`.
    [[nodiscard]] Meeting meet(const Box3i& cells, double inset) const noexcept {
        const Vec3d half = cells.extent().as<double>() / 2;
        const Vec3d apart = centre_ - (cells.min.as<double>() + half);
        Meeting meeting;
        for (int k = 0; k < count_ && meeting.enter < meeting.leave; ++k) {
            const auto& [normal, radius, speed] = axes_[k];
            const double reach = radius + unfusedDot(sizes(normal), half);
            const double offset = unfusedDot(normal, apart);
            if (const double depth = reach - magnitudeOf(offset); depth < meeting.depth) {
                meeting.depth = depth;
                meeting.exitNormal = normal * signOf(offset);
            }
            if (magnitudeOf(speed) < 0x1p-200) {
                if (magnitudeOf(offset) >= reach - inset) meeting.leave = meeting.enter;
                continue;
            }
            const double behind = -offset * signOf(speed);
            meeting.leave = lesser(meeting.leave, over(behind + (reach - inset), magnitudeOf(speed)));
            if (const double enter = over(behind - (reach - inset), magnitudeOf(speed)); enter > meeting.enter) {
                meeting.enter = enter;
                meeting.touch = over(behind - reach, magnitudeOf(speed));
                meeting.entryNormal = normal * -signOf(speed);
            }
        }
        return meeting;
    }

private:
    struct SeparatingAxis {
        Vec3d normal;
        double radius;  ///< Of the box.
        double speed;
    };

    Vec3d centre_;
    Vec3d motion_;
    Vec3d reach_;
    SeparatingAxis axes_[15];
    int count_ = 0;
};

template <Real T, class Solids>
class TurnedCollider {
    using Meeting = ProjectedBox::Meeting;

public:
    using Normal = Vec<T, 3>;

    TurnedCollider(const Solids& solids, const Placement<T>& placement) noexcept
        : solids_(solids), translation_(placement.translation()) {
        for (int i = 0; i < 3; ++i) {
            toCells_[i] = placement.directionToCells(Vec<T, 3>::from([i](int k) { return T(k == i); }));
        }
        const Vec3d size = sizes(placement.cellSize());
        cellSize_ = lesser(lesser(size.x, size.y), size.z);
    }

    [[nodiscard]] SweepResult<T, Normal> sweep(const Box<T, 3>& box, const Vec<T, 3>& motion) const {
        SweepResult<T, Normal> result{box, {}, {}};
        if (!isWithinReach(box, motion)) return result;
        const double slack = slackAt(box);
        restoreContacts(result.box, slack);

        // Half of the slack is far more than a slide gains in depth, so the joints in a floor do not stop it.
        const ProjectedBox moving = project(result.box, motion);
        double limit = 1;
        double t = 1;
        search(moving, moving.bounds(), slack / 2, limit, [&](const Vec3i& cell, const Meeting& meeting) {
            const bool startsInside = meeting.depth > slack / 2;
            const bool sinks = unfusedDot(meeting.exitNormal, moving.motion()) < -slack / 2;
            if (startsInside && (meeting.depth > toleranceFor(slack) || !sinks)) return;
            limit = startsInside ? -0x1p100 : meeting.enter;
            t = startsInside ? 0 : greater(meeting.touch, 0.0);
            result.cell = cell;
            result.normal =
                normalize(normalInWorld(startsInside ? meeting.exitNormal : meeting.entryNormal)).template as<T>();
        });
        result.t = static_cast<T>(t);
        shift(result.box, times(Vec3d(motion), t));
        return result;
    }

    [[nodiscard]] bool overlaps(const Box<T, 3>& box) const {
        Vec3i solid;
        return findOverlap(box, solid);
    }

    bool leave(Box<T, 3>& box, int axis, int sign) const {
        Vec3i solid;
        if (!findOverlap(box, solid)) return false;
        const Vec3d direction = Vec3d::from([&](int i) { return i == axis ? sign * cellSize_ : 0; });
        shift(box, direction * project(box, direction).meet({solid, solid + Vec3i::all(1)}, 0).leave);
        return true;
    }

    [[nodiscard]] T cellSize() const noexcept { return static_cast<T>(cellSize_); }

private:
    /// Whether it is a solid box, and nothing that is worked out from it in doubles can overflow.
    [[nodiscard]] bool isWithinReach(const Box<T, 3>& box, const Vec<T, 3>& motion) const noexcept {
        const auto isNear = [&](const Vec3d& v) {
            return greater(greater(exponentOf(v.x), exponentOf(v.y)), exponentOf(v.z)) - exponentOf(cellSize_) < 200;
        };
        return isSolidBox(box) && isValid(Ray<T, 3>{{}, motion}) && isNear(box.min) && isNear(box.max) &&
               isNear(motion) && isNear(translation_);
    }

    /// In cells. A stored face is off by up to u = 2^-24 or 2^-53 of its distance from zero on each axis, which is
    /// under 2u along any normal, and a move rounds twice. That is an eighth of this.
    [[nodiscard]] double slackAt(const Box<T, 3>& box) const noexcept {
        double farthest = 0;
        for (int i = 0; i < 3; ++i) {
            farthest = greater(farthest, greater<double>(-box.min[i], box.max[i]) + magnitudeOf(translation_[i]));
        }
        return over(farthest, cellSize_) * powerOfTwo<double>(4 - FloatFormat<T>::fractionBits);
    }

    /// As in contact.hpp, a box that is less deep than this was put there by rounding.
    static double toleranceFor(double slack) noexcept { return greater(0x1p-8, 2 * slack); }

    [[nodiscard]] Vec3d directionToCells(const Vec3d& v) const noexcept {
        return plus(plus(times(toCells_[0], v.x), times(toCells_[1], v.y)), times(toCells_[2], v.z));
    }

    /// The gradient in the world of the distance in cells along `normal`.
    [[nodiscard]] Vec3d normalInWorld(const Vec3d& normal) const noexcept {
        return Vec3d::from([&](int i) { return unfusedDot(toCells_[i], normal); });
    }

    [[nodiscard]] ProjectedBox project(const Box<T, 3>& box, const Vec3d& motion) const noexcept {
        const Vec3d half = times(minus(Vec3d(box.max), Vec3d(box.min)), 0.5);
        return {directionToCells(plus(minus(Vec3d(box.min), translation_), half)),
                {times(toCells_[0], half.x), times(toCells_[1], half.y), times(toCells_[2], half.z)},
                directionToCells(motion)};
    }

    static void shift(Box<T, 3>& box, const Vec3d& offset) noexcept {
        for (int i = 0; i < 3; ++i) {
            if (offset[i] == 0) continue;
            moveRigidly(box, i, static_cast<T>(box.min[i] + offset[i]), static_cast<T>(box.max[i] + offset[i]));
        }
    }

    /// Calls `visit(cell, meeting)` for each solid cell that the box enters before `limit`, which `visit` may lower.
    template <class Visit>
    void search(const ProjectedBox& box, const Box3i& cells, double inset, const double& limit,
                const Visit& visit) const {
        if (cells.empty() || !solids_.mayHold(cells)) return;
        const Meeting meeting = box.meet(cells, inset);
        if (meeting.enter >= lesser(meeting.leave, limit) || meeting.leave <= 0) return;
        const auto extent = cells.extent();
        const int axis = extent.x >= greater(extent.y, extent.z) ? 0 : extent.y >= extent.z ? 1 : 2;
        if (extent[axis] == 1) {
            if (Vec3i solid; solids_.find(cells, solid)) visit(solid, meeting);
            return;
        }
        Box3i halves[] = {cells, cells};
        halves[0].max[axis] = halves[1].min[axis] = cells.min[axis] + static_cast<std::int32_t>(extent[axis] / 2);
        const int nearer = box.motion()[axis] < 0 ? 1 : 0;
        search(box, halves[nearer], inset, limit, visit);
        search(box, halves[1 - nearer], inset, limit, visit);
    }

    bool findOverlap(const Box<T, 3>& box, Vec3i& found) const {
        if (!isWithinReach(box, {})) return false;
        const ProjectedBox resting = project(box, {});
        double limit = 1;
        search(resting, resting.bounds(), slackAt(box), limit, [&](const Vec3i& cell, const Meeting&) {
            found = cell;
            limit = -0x1p100;
        });
        return limit < 0;
    }

    /// Moves the box out of the cells that rounding has pushed it into, the deepest first. A corner has three sides.
    void restoreContacts(Box<T, 3>& box, double slack) const {
        for (int side = 0; side < 3; ++side) {
            const ProjectedBox resting = project(box, {});
            double depth = 0;
            Vec3d normal;
            search(resting, resting.bounds(), slack / 4, 1.0, [&](const Vec3i&, const Meeting& meeting) {
                if (meeting.depth <= depth || meeting.depth > toleranceFor(slack)) return;
                depth = meeting.depth;
                normal = normalInWorld(meeting.exitNormal);
            });
            if (depth == 0) return;
            shift(box, times(normal, over(depth, unfusedDot(normal, normal))));
        }
    }

    Solids solids_;
    Vec3d translation_;
    Vec3d toCells_[3];  // what each axis of the world is in cell space
    double cellSize_ = 0;
};

}  // namespace voxwalk::detail::inline VOXWALK_BUILD
