#include "geometry.h"

#include <stdio.h>

int main(void) {
    Point field[] = {{0, 0}, {40, 0}, {40, 30}, {10, 50}};
    size_t count = sizeof field / sizeof field[0];

    Bounds bounds = {field[0], field[0]};
    for (size_t i = 1; i < count; i++)
        enclose(&bounds, field[i]);
    Point centre = midpoint(bounds.low, bounds.high);
    printf("area %g, around (%g, %g)\n", polygon_area(field, count), centre.x, centre.y);
}
