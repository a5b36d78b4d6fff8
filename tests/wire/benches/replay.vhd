-- SPDX-License-Identifier: GPL-2.0
-- Plays one lane of a word dump after a reset, for a simulator to record.
library ieee;
use ieee.std_logic_1164.all;
use std.textio.all;

entity replay is
end entity;

architecture bench of replay is
    signal clk : std_logic := '0';
    signal rx_header : std_logic_vector(2 downto 0);
    signal rx_data : std_logic_vector(63 downto 0);
    signal rx_valid : std_logic;
begin
    process
        file dump : text open read_mode is "link.dump";
        variable text_line : line;
        variable word : std_logic_vector(67 downto 0);
        variable cycle : natural := 0;
    begin
        while not endfile(dump) loop
            clk <= '1';
            if cycle mod 23 = 22 then
                rx_valid <= 'L';
                rx_data <= (others => '-');
            elsif cycle > 8 then
                readline(dump, text_line);
                hread(text_line, word);
                rx_valid <= 'H';
                rx_header <= word(66 downto 64);
                rx_data <= word(63 downto 0);
            end if;
            wait for 3 ns;
            clk <= '0';
            wait for 3 ns;
            cycle := cycle + 1;
        end loop;
        wait;
    end process;
end architecture;
