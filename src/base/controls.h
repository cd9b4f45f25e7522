/* Characters that must be escaped in text that a person is to judge. */
#ifndef NC_BASE_CONTROLS_H
#define NC_BASE_CONTROLS_H

#include "base/str.h"

static inline bool nc_is_control(uint32_t point) {
    /* After the controls come those that reorder text or cannot be seen. */
    static const uint32_t ranges[][2] = {{0, 0x1F},        {0x7F, 0x9F},     {0xAD, 0xAD},      {0x61C, 0x61C},
                                         {0x180E, 0x180E}, {0x200B, 0x200F}, {0x2028, 0x202E},  {0x2060, 0x206F},
                                         {0xFEFF, 0xFEFF}, {0xFFF9, 0xFFFB}, {0xE0000, 0xE0FFF}};
    for (size_t i = 0; i < NC_COUNT(ranges) && point >= ranges[i][0]; i++)
        if (point <= ranges[i][1]) return true;
    return false;
}

#endif
